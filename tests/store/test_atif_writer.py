import json
from dataclasses import replace
from datetime import datetime

from harbor.models.trajectories import Trajectory

from store.atif import to_atif
from store.records import (
    Call,
    Change,
    Crash,
    Fidelity,
    FileChange,
    Fork,
    Job,
    Role,
    Source,
    Status,
    Step,
    Stop,
    TestResult,
    Trial,
    Verifier,
)
from tests.store.readers.support import read_all, read_one, save

FULL_TRIAL = Trial(
    path="/jobs/a/t",
    name="t",
    job=Job("a", "/jobs/a"),
    harbor_id="id",
    role=Role.BRANCH,
    task="task",
    task_checksum="v1",
    backend="bubblewrap",
    agent="ours",
    agent_version="1",
    model="small",
    variant="v",
    tools=["bash"],
    workdir="/app",
    context_window=4096,
    time_limit_s=9.0,
    steps=[
        Step(1, Source.USER, "Do it.", timestamp=datetime(2026, 1, 1)),
        Step(
            3,
            Source.AGENT,
            "Executed bash",
            "Hm.",
            [
                Call("bash", {"command": "ls"}, "ls", "Exit code 1\n", 0, Status.OK),
                Call("bash_command", {"keystrokes": ""}, "", on_screen=True),
                Call("Task", {"prompt": "Help."}, output="", status=Status.FAILED, subagent="helper"),
            ],
            feedback="Hurry.",
            input_tokens=10,
            output_tokens=0,
            changes=[FileChange(3, "/app/a", Change.CREATED, "a", Fidelity.EXACT, recorded=True)],
            notes={"fault": {"delay": 1}},
        ),
        Step(4, Source.AGENT, "Helping.", segment="helper", own_id=1, parent=3, changes=[]),
        Step(5, Source.AGENT, "```bash\nls\n```", stop=Stop.OUTPUT_LENGTH, segment="more", own_id=1),
    ],
    stop=Stop.ROUNDS,
    stop_detail="5 rounds",
    reward=0.5,
    crash=Crash("Late", "Slow.", "trace"),
    verifier=Verifier(True, "out", [TestResult("a", "failed", "no")], {"reward": 0.5, "x": None}, 1.0),
    failure_label="wrong",
    input_tokens=10,
    output_tokens=5,
    cost_usd=0.25,
    started_at=datetime(2026, 1, 1),
    duration_s=2.0,
    agent_s=1.0,
    fork=Fork("e", "base", "stale", 1, "retry", 3),
    setup={"seed": 1},
    problem="a.json: the file is empty",
)


def assert_round_trip(trial, tmp_path):
    written = json.dumps(to_atif(trial))
    Trajectory.model_validate_json(written)
    back = read_one(save(tmp_path / "t.json", written))
    assert replace(back, path=trial.path, job=trial.job, digest=trial.digest) == trial


def test_every_field_comes_back(tmp_path):
    assert_round_trip(FULL_TRIAL, tmp_path)


def test_a_trial_with_no_steps_is_still_valid(tmp_path):
    assert_round_trip(Trial("/t", "t", FULL_TRIAL.job), tmp_path)


def test_subagents_are_embedded_for_other_readers():
    document = to_atif(FULL_TRIAL)
    assert [step["step_id"] for step in document["steps"]] == [1, 2, 3]
    assert document["subagent_trajectories"][0]["steps"][0]["message"] == "Helping."


def test_the_whole_corpus_comes_back(shared, tmp_path):
    for trial in read_all(shared / "corpus", shared / "cases"):
        assert_round_trip(trial, tmp_path)
