import os
import shutil
from dataclasses import asdict

import pytest

from runner.files import write_sidecar
from store.readers import files
from store.records import Crash, Fork, Role, Stop, TestResult
from store.sidecar import Sidecar
from tests.store.readers.support import USER, atif, calls, read_one, save, says, trial_folder

RUN = atif(USER, calls(output="a"), says("Done."))


def timing(start, end):
    return {"started_at": f"2026-01-01T00:00:{start:02}Z", "finished_at": f"2026-01-01T00:00:{end:02}Z"}


def test_an_ordinary_trial_without_its_environment_variables(tmp_path):
    agent = {
        "name": "demo",
        "env": {"KEY": "hush"},
        "override_timeout_sec": 10,
        "kwargs": {"api_key": "hush", "model_info": {"max_input_tokens": 8192}},
    }
    folder = trial_folder(
        tmp_path / "job/folder",
        RUN,
        id="t1",
        trial_name="task__a",
        task_checksum="v1",
        config={
            "agent": agent,
            "timeout_multiplier": 2,
            "environment": {"type": "modal", "env": {"A": "hush"}},
        },
        agent_info={"name": "demo", "version": "2", "model_info": {"name": "small"}},
        agent_result={"n_input_tokens": 9, "n_output_tokens": 2, "cost_usd": 0.5},
        exception_info={"exception_type": "AgentTimeoutError", "exception_message": "Slow."},
        agent_execution=timing(5, 8),
        **timing(0, 20),
    )
    save(
        tmp_path / "job/result.json", {"id": "j1", "stats": {}, "trial_results": [{"trial_name": "task__a"}]}
    )
    save(folder / "verifier/failure_label.txt", "wrong_answer\n")
    trial = read_one(tmp_path)
    assert (trial.name, trial.path, trial.key, trial.job.name, trial.job.key) == (
        "task__a",
        str(folder),
        "t1",
        "job",
        "j1",
    )
    assert (trial.model, trial.backend, trial.context_window, trial.time_limit_s) == (
        "small",
        "modal",
        8192,
        20,
    )
    assert (trial.input_tokens, trial.cost_usd, trial.duration_s, trial.agent_s) == (9, 0.5, 20, 3)
    assert (trial.reward, trial.crash, trial.failure_label) == (
        0,
        Crash("AgentTimeoutError", "Slow."),
        "wrong_answer",
    )
    assert (trial.running, trial.problem, len(trial.steps)) == (False, None, 3)
    assert "hush" not in str(asdict(trial))


@pytest.mark.parametrize(
    ("rewards", "reward"),
    [
        ({"style": 1, "reward": 0.25}, 0.25),
        ({"reward": None, "style": 1}, None),
        ({"reward": float("nan")}, None),
        ({"tests": 1}, 1),
        ({"score": 0.5, "seconds": 90}, 0.5),
        ({"a": 0, "b": 0}, 0),
        ({"a": 1, "b": 0}, None),
        (None, None),
    ],
)
def test_the_reward(tmp_path, rewards, reward):
    save(tmp_path / "verifier/reward.txt", "1\n")
    trial = read_one(trial_folder(tmp_path, verifier_result={"rewards": rewards}))
    assert (trial.reward, trial.verifier.reward_file) == (reward, 1)
    assert list(trial.verifier.rewards) == list(rewards or ())


def test_a_running_trial_is_described_by_its_config_and_sidecar(tmp_path):
    config = {
        "trial_name": "t__a",
        "task": {"path": "/tasks/t"},
        "agent": {"name": "oracle", "model_name": "a/b"},
    }
    save(tmp_path / "config.json", config)
    trial = read_one(tmp_path)
    assert (trial.running, trial.name, trial.task, trial.model, trial.role) == (
        True,
        "t__a",
        "t",
        "b",
        Role.ORACLE,
    )

    fork = Fork("e", "base", "stale", 1, "retry", 3, executed=False)
    write_sidecar(tmp_path, Sidecar("job-1", "v", Role.BRANCH, "bubblewrap", 4096, 9.5, fork, {"seed": 1}))
    trial = read_one(tmp_path)
    assert (trial.job.key, trial.variant, trial.role, trial.backend) == (
        "job-1",
        "v",
        Role.BRANCH,
        "bubblewrap",
    )
    assert (trial.context_window, trial.time_limit_s, trial.fork, trial.setup) == (
        4096,
        9.5,
        fork,
        {"seed": 1},
    )


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("", "the file is empty"),
        ('{"a": [1,', "cut off"),
        ("{,}", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("{}", "no "),
    ],
)
def test_a_broken_file_costs_only_itself(tmp_path, written, cause):
    no_steps = read_one(trial_folder(tmp_path / "a", written))
    assert (
        no_steps.reward == 0
        and no_steps.problem.startswith("agent/trajectory.json: ")
        and cause in no_steps.problem
    )

    save(trial_folder(tmp_path / "b", RUN) / "result.json", written)
    save(tmp_path / "b/exception.txt", "Traceback:\n  File x\nharbor.errors.AgentTimeoutError: Slow.\n")
    no_result = read_one(tmp_path / "b")
    assert no_result.problem.startswith("result.json: ") and cause in no_result.problem
    assert (len(no_result.steps), no_result.running, no_result.crash.type) == (3, False, "AgentTimeoutError")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    os.truncate(trial_folder(tmp_path, RUN) / "agent/trajectory.json", files.MAX_BYTES * 10)
    trial = read_one(tmp_path)
    assert trial.reward == 0
    assert trial.problem == "agent/trajectory.json: 1,000 MB is past the limit of 100 MB a trial"


@pytest.mark.parametrize(
    "name", ["agent", "agent/trajectory.json", "verifier", "verifier/test-stdout.txt", "result.json"]
)
def test_links_out_of_the_folder_and_pipes_are_not_read(tmp_path, name):
    private = trial_folder(tmp_path / "private", atif(says("hush")), task_name="hush")
    save(private / "verifier/test-stdout.txt", "hush")
    for kind, make in (("link", lambda path: path.symlink_to(private / name)), ("pipe", os.mkfifo)):
        folder = trial_folder(tmp_path / kind, RUN)
        save(folder / "verifier/test-stdout.txt", "fine")
        (folder / name).rename(tmp_path / f"old-{kind}")
        make(folder / name)
        trial = read_one(folder)
        assert name in trial.problem and "hush" not in str(asdict(trial))


def test_stages_follow_the_results_order(tmp_path):
    stages = [
        {"step_name": "write", "agent_result": {"n_input_tokens": 1}, "agent_execution": timing(0, 1)},
        {
            "step_name": "check",
            "agent_result": {"n_input_tokens": 2},
            "exception_info": {"exception_type": "Late"},
        },
    ]
    for stage in ("check", "write"):
        save(tmp_path / f"steps/{stage}/agent/trajectory.json", atif(USER, says(stage)))
        save(tmp_path / f"steps/{stage}/verifier/test-stdout.txt", f"PASSED t.py::{stage}")
    trial = read_one(trial_folder(tmp_path, step_results=stages))
    assert [(step.number, step.message, step.segment, step.own_id) for step in trial.steps[1::2]] == [
        (2, "write", "", None),
        (4, "check", "check", 2),
    ]
    assert [test.name for test in trial.verifier.tests] == ["t.py::write", "t.py::check"]
    assert (trial.input_tokens, trial.agent_s, trial.crash.type) == (3, 1, "Late")


def test_a_resumed_session_is_not_read_twice(tmp_path):
    steps = []
    for stage in "abc":
        steps += [USER | {"message": stage}, says("Done.", metrics={"completion_tokens": 1})]
        save(tmp_path / f"steps/{stage}/agent/trajectory.json", atif(*steps))
    stages = [{"step_name": stage} for stage in "abc"]
    trial = read_one(
        trial_folder(tmp_path, step_results=stages, config={"agent": {"resume_trajectory": True}})
    )
    assert [(step.message, step.segment) for step in trial.steps[::2]] == [("a", ""), ("b", "b"), ("c", "c")]
    assert (len(trial.steps), trial.output_tokens) == (6, 3)


@pytest.mark.parametrize("place", ["artifacts", "artifacts/logs/artifacts"])
def test_a_trajectory_among_the_artifacts(tmp_path, place):
    save(trial_folder(tmp_path) / place / "trajectory.json", RUN)
    assert len(read_one(tmp_path).steps) == 3


def test_tests_come_from_ctrf_and_else_from_pytest(tmp_path):
    output = "t.py::a PASSED [ 50%]\r\nt.py::b[x y] \x1b[31mFAILED\x1b[0m\r\n"
    output += "FAILED t.py::b[x y] - assert 0\nERROR u.py\nERROR no file.py"
    save(trial_folder(tmp_path) / "verifier/test-stdout.txt", output)
    assert read_one(tmp_path).verifier.tests == [
        TestResult("t.py::a", "passed"),
        TestResult("t.py::b[x y]", "failed", "assert 0"),
        TestResult("u.py", "error"),
    ]
    tests = [
        {"name": "c", "status": "failed", "message": "It failed", "trace": "def c():\nE   assert 1 == 2"}
    ]
    save(tmp_path / "verifier/ctrf.json", {"results": {"tests": tests}})
    assert read_one(tmp_path).verifier.tests == [TestResult("c", "failed", "assert 1 == 2")]


def test_a_long_verifier_output_keeps_both_ends(tmp_path):
    save(trial_folder(tmp_path) / "verifier/test-stdout.txt", "start" + "." * 3_000_000 + "end")
    output = read_one(tmp_path).verifier.output
    assert output.startswith("start") and output.endswith("end") and "2,000,008 bytes left out" in output


def test_an_exception_says_what_interrupted_the_agent(tmp_path):
    run = atif(says(extra={"stop_reason": "aborted"}))
    assert read_one(trial_folder(tmp_path, run)).stop is Stop.CANCELLED
    assert read_one(trial_folder(tmp_path, run, exception_info={"exception_type": "Late"})).stop is None


def test_terminus_out_of_turns(tmp_path):
    limits = {
        "config": {"agent": {"kwargs": {"max_turns": 1}}},
        "agent_result": {"metadata": {"n_episodes": 1}},
    }
    assert read_one(trial_folder(tmp_path, atif(calls()), **limits)).stop is Stop.ROUNDS
    assert read_one(trial_folder(tmp_path, atif(calls("mark_task_complete", {})), **limits)).stop is None


def test_the_digest_follows_the_content_and_not_the_place(tmp_path):
    first = read_one(trial_folder(tmp_path / "a", RUN))
    assert read_one(shutil.copytree(tmp_path / "a", tmp_path / "b")).digest == first.digest
    save(tmp_path / "b/agent/trajectory.json", atif(USER))
    assert read_one(tmp_path / "b").digest != first.digest
