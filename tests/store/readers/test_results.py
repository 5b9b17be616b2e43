import json

import pytest

from tests.store.readers import logs
from tests.store.readers.support import USER, atif, read_all, read_one, save, says, trial_folder

LIMITED = {"exception_type": "ApiRateLimitError"}
VOID = {"has_valid_reward": False}
SECRET = "Zq7f00d9c2b41e8a7733"


@pytest.mark.parametrize(
    ("result", "reward"),
    [
        ({"exception_info": LIMITED, "reward_valid": False}, None),
        ({"exception_info": LIMITED | {"policy": VOID}}, None),
        ({"step_results": [{"exception_info": LIMITED | {"policy": VOID}}]}, None),
        ({"exception_info": LIMITED, "reward_valid": True}, 0),
        ({"exception_info": LIMITED}, 0),
    ],
)
def test_a_reward_that_harbor_voids_is_no_score(tmp_path, result, reward):
    trial = read_one(trial_folder(tmp_path / "t", **result))
    assert (trial.reward, trial.verifier.rewards) == (reward, {"reward": 0})


def test_zero_cost_and_tokens_are_unknown(tmp_path):
    zeros = {"n_input_tokens": 0, "n_output_tokens": 0, "cost_usd": 0}
    free = atif(USER, says("Done.", metrics={"prompt_tokens": 0, "completion_tokens": 0, "cost_usd": 0}))
    for path in (trial_folder(tmp_path / "t", free, agent_result=zeros), save(tmp_path / "a.json", free)):
        trial = read_one(path)
        assert (trial.input_tokens, trial.output_tokens, trial.cost_usd) == (None, None, None)


def test_a_zero_in_the_result_does_not_hide_the_trajectorys_cost(tmp_path):
    priced = atif(USER, says("Done.", metrics={"prompt_tokens": 9, "cost_usd": 0.5}))
    assert read_one(trial_folder(tmp_path / "t", priced, agent_result={"cost_usd": 0})).cost_usd == 0.5


@pytest.mark.parametrize(("kind", "limit"), [("AgentTimeoutError", 900), ("VerifierTimeoutError", None)])
def test_the_time_limit_comes_from_the_agents_timeout(tmp_path, kind, limit):
    raised = {"exception_type": kind, "exception_message": "Execution timed out after 900.0 seconds"}
    assert read_one(trial_folder(tmp_path / "t", exception_info=raised)).time_limit_s == limit


def test_a_trial_without_a_trajectory_keeps_its_agent_and_model(tmp_path):
    config = {"agent": {"name": "demo", "model_name": "acme/m"}}
    trial = read_one(trial_folder(tmp_path / "t", config=config, agent_info={"model_info": None}))
    assert (trial.agent, trial.model) == ("demo", "m")


def test_settings_that_can_change_the_result_are_kept(tmp_path):
    options = {"temperature": 0.0, "max_tokens": 99, "effort": "high", "summarize": False, "a": {"b": 1}}
    config = {
        "trials_dir": "jobs/x",
        "timeout_multiplier": 1.0,
        "agent_timeout_multiplier": 3.0,
        "agent": {"name": "demo", "kwargs": options, "env": {"THINK": "1"}, "max_timeout_sec": None},
        "environment": {"type": "docker", "force_build": False, "override_cpus": 4},
    }
    assert read_one(trial_folder(tmp_path / "t", config=config)).setup["harbor"] == {
        "agent_timeout_multiplier": 3,
        "agent.kwargs.temperature": 0,
        "agent.kwargs.max_tokens": 99,
        "agent.kwargs.effort": "high",
        "agent.kwargs.summarize": False,
        "agent.kwargs.a.b": 1,
        "agent.env": ["THINK"],
        "environment.override_cpus": 4,
    }


@pytest.mark.parametrize(
    "options",
    [
        {"api_key": "hunter"},
        {"db": {"password": "hunter"}},
        {"extra_env": {"X": "hunter"}},
        {"extra_headers": {"X": "hunter"}},
        {"api_base": "https://me:hunter/x@host/v1"},
        {"api_base": "https://host/v1?k=hunter"},
        {"flags": ["--login", "hunter"]},
        {"servers": [{"env": {"X": "hunter"}}]},
        {"prompt": "Log in with hunter."},
        {"anything": SECRET},
    ],
)
def test_no_secret_is_kept_among_the_settings(tmp_path, options):
    kept = json.dumps(read_one(trial_folder(tmp_path / "t", config={"agent": {"kwargs": options}})).setup)
    assert "hunter" not in kept and SECRET[4:12] not in kept


def test_long_settings_still_tell_two_runs_apart(tmp_path):
    first, second = (
        read_one(trial_folder(tmp_path / name, config={"extra_instructions": [f"Be {name}."]})).setup
        for name in ("brief", "careful")
    )
    assert first != second


@pytest.mark.parametrize("folder", ["run", "run/a__b-2"])
def test_swe_benchs_run_report_judges_what_has_no_report_of_its_own(tmp_path, folder):
    save(
        tmp_path / "run/m.r.json",
        {"resolved_ids": [], "empty_patch_ids": ["a__b-2"], "error_ids": ["a__b-3"]},
    )
    for name in (f"{folder}/a__b-2", "run/a__b-3", "run/a__b-4"):
        save(tmp_path / f"{name}.traj.json", logs.mini_swe_agent(1))
    verdicts = {t.name: (t.reward, bool(t.crash), t.problem) for t in read_all(tmp_path)}
    assert verdicts == {
        "a__b-2": (0, False, None),
        "a__b-3": (None, True, None),
        "a__b-4": (None, False, None),
    }


def test_a_test_in_the_middle_of_a_long_output_is_found(tmp_path):
    noise = "noise\n" * 100_000
    save(trial_folder(tmp_path) / "verifier/test-stdout.txt", f"{noise}FAILED t.py::x\n{noise}")
    assert [test.name for test in read_one(tmp_path).verifier.tests] == ["t.py::x"]


@pytest.mark.parametrize(
    ("said", "window"),
    [
        ("This model's maximum context length is 32768 tokens. However, you requested 40000 tokens", 32768),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200000),
        ("the request exceeds the available context size (8,192 tokens)", 8192),
        ("You used 40000 tokens, which is over the context window", None),
    ],
)
def test_the_window_comes_from_the_servers_error(tmp_path, said, window):
    raised = {"exception_type": "BadRequestError", "exception_message": said}
    assert read_one(trial_folder(tmp_path / "t", exception_info=raised)).context_window == window
