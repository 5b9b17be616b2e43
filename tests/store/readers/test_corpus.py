import json
from pathlib import Path

import pytest

from tests.store.readers.support import calls_of, read_all


@pytest.fixture(scope="module")
def trials(shared):
    return read_all(shared / "corpus")


def test_every_harbor_trial_arrives_with_its_reward_and_calls(shared, trials):
    by_path = {Path(trial.path): trial for trial in trials}
    for file in (shared / "corpus/harbor").rglob("result.json"):
        result = json.loads(file.read_bytes())
        if "trial_name" in result:
            trial, trajectory = by_path[file.parent], file.parent / "agent/trajectory.json"
            assert trial.reward == ((result["verifier_result"] or {}).get("rewards") or {}).get("reward")
            assert trial.problem is None
            if trajectory.exists():
                steps = json.loads(trajectory.read_bytes())["steps"]
                assert len(calls_of(trial)) == sum(len(step.get("tool_calls") or []) for step in steps)


def test_mini_swe_agent_has_a_call_for_every_return_code(shared, trials):
    native = {trial.name: trial for trial in trials if "native/mini-swe-agent" in trial.path}
    assert len(native) == 24
    for trial in native.values():
        answers = [m for m in json.loads(Path(trial.path).read_bytes())["messages"] if m["role"] == "user"]
        codes = sum(answer["content"].startswith("<returncode>") for answer in answers)
        assert sum(call.exit_code is not None for call in calls_of(trial)) == codes
        assert trial.reward in (0, 1)
    for trial in trials:
        if "atif/mini-swe-agent" in trial.path:
            assert calls_of(trial) == calls_of(native[trial.name])


def test_claude_logs_keep_every_call(trials):
    for trial in trials:
        log = Path(trial.path) if trial.path.endswith(".jsonl") else Path(trial.path, "agent/claude-code.txt")
        if log.exists() and not log.with_name("trajectory.json").exists():
            lines = [json.loads(line) for line in log.read_bytes().splitlines() if line.startswith(b"{")]
            blocks = [
                block for line in lines if line["type"] == "assistant" for block in line["message"]["content"]
            ]
            assert len(calls_of(trial)) == sum(block["type"] == "tool_use" for block in blocks) > 0
