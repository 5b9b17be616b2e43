"""Findings that need a reader and a rule together."""

import json

import pytest

from rules.settings import Settings
from store.readers.discovery import discover
from store.readers.reading import read
from tests.reviewing import review


def failed_trial(folder, name, text):
    (folder / "agent").mkdir()
    (folder / "agent" / name).write_text(text)
    (folder / "verifier").mkdir()
    (folder / "verifier" / "test-stdout.txt").write_text("FAILED t.py::test_big - assert 3 == 4\n1 failed\n")
    result = {"task_name": "sum", "trial_name": "sum__a", "verifier_result": {"rewards": {"reward": 0}}}
    (folder / "result.json").write_text(json.dumps(result))
    [trial] = map(read, discover([folder]))
    return trial, {finding.tag: finding.steps for finding in review(trial, Settings()).findings}


@pytest.mark.parametrize(
    ("raised", "tag"),
    [
        ("tenacity.RetryError: RetryError[<Future raised ConnectError>]", "environment"),
        ("ModuleNotFoundError: No module named 'openhands'", "environment"),
        ("litellm.exceptions.AuthenticationError: no such key", "harness_limit"),
    ],
)
def test_an_agent_that_died_before_its_first_reply(tmp_path, raised, tag):
    log = f'Traceback (most recent call last):\n  File "a.py", line 1\n{raised}\nINFO: thread finished.\n'
    assert failed_trial(tmp_path, "openhands.txt", log)[1] == {tag: []}


def test_a_tool_that_refuses_its_arguments_with_no_flag_has_failed(tmp_path):
    calls = [
        ("job_status", {"wait": 30}, "jobId is required for this action."),
        ("read_file", {"path": "/app/README"}, "A licence key is required for this action.\n"),
    ]
    steps = [
        {
            "step_id": number,
            "source": "agent",
            "tool_calls": [{"tool_call_id": name, "function_name": name, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": name, "content": output}]},
        }
        for number, (name, arguments, output) in enumerate(calls, 1)
    ]
    trajectory = json.dumps({"schema_version": "ATIF-v1.6", "agent": {"name": "demo"}, "steps": steps})
    trial, tags = failed_trial(tmp_path, "trajectory.json", trajectory)
    assert [step.calls[0].status for step in trial.steps] == ["failed", "unknown"]
    assert tags == {"tool_hallucination": [1]}
