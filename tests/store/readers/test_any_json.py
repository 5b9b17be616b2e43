"""Whatever a file holds, the result is a storable record that can be written as valid ATIF."""

import copy
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from harbor.models.trajectories import Trajectory
from hypothesis import given, settings
from hypothesis import strategies as st

from store.atif import to_atif
from tests.store.readers import logs
from tests.store.readers.support import USER, atif, calls, read_one, save, save_lines, says, trial_folder
from tests.store.test_atif_writer import FULL_TRIAL

ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    10**400,
    1e308,
    float("nan"),
    "",
    "\ud800",
    "0001-01-01T00:00:00+23:00",
    [],
    {},
    [[]],
    [{}],
    {"\udc00": [None]},
]
USAGE = {"prompt_tokens": 9, "completion_tokens": 1, "cached_tokens": 3, "cost_usd": 0.1, "extra": {}}
REFERENCE = {
    "source_call_id": "c",
    "subagent_trajectory_ref": [{"trajectory_id": "s"}],
    "extra": {"error": 0},
}
TERMINUS = {"analysis": "a", "plan": "p", "commands": [{"keystrokes": "ls\n"}], "task_complete": True}
TIMING = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:09Z"}
FILES = {f"agent/{name}": log() for name, log in logs.LOGS.items()} | {
    "agent/run.traj": logs.swe_agent(),
    "agent/trajectory.json": atif(
        USER,
        calls(output=[{"type": "text", "text": "a"}], metrics=USAGE, timestamp=TIMING["started_at"]),
        calls(observation={"results": [REFERENCE]}, extra={"exit_code": 1, "is_sidechain": True, "cwd": "/"}),
        says("x", "x", extra={"tool_call_id": "c", "stop_reason": "stop"}, metrics=USAGE),
        subagent_trajectories=[atif(says(json.dumps(TERMINUS)), trajectory_id="s")],
        final_metrics={"total_prompt_tokens": 9, "total_cached_tokens": 1, "total_cost_usd": 1},
        continued_trajectory_ref="more.json",
    ),
    "artifacts/trajectory.json": to_atif(FULL_TRIAL),
    "stepgrid.json": {
        "job_id": "j",
        "role": "branch",
        "fork": {"delay": 1, "fork_step": 2},
        "setup": {"a": 1},
    },
    "verifier/ctrf.json": {"results": {"tests": [{"name": "a", "status": "failed", "trace": "E   no"}]}},
    "result.json": TIMING
    | {
        "id": "t",
        "config": {
            "task": {"path": "t"},
            "agent": {"override_timeout_sec": 9, "kwargs": {"max_turns": 1}},
            "timeout_multiplier": 2,
        },
        "agent_info": {"name": "a", "model_info": {"name": "m"}},
        "agent_result": {"n_input_tokens": 1, "n_cache_tokens": 2, "cost_usd": 1},
        "verifier_result": {"rewards": {"reward": 1}},
        "step_results": [
            {"step_name": "a", "exception_info": {"exception_type": "E"}, "agent_execution": TIMING}
        ],
    },
}


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def check(name, document):
    with TemporaryDirectory() as scratch:
        folder = trial_folder(Path(scratch))
        save(folder / "trial.log", "")
        (folder / "agent").mkdir()
        (save_lines if isinstance(document, list) else save)(folder / name, document)
        trial = read_one(folder)
    Trajectory.model_validate_json(json.dumps(to_atif(trial), allow_nan=False))


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(changes=st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(ODD)), min_size=1, max_size=6))
def test_any_value_in_any_place(name, changes):
    document = json.loads(json.dumps(FILES[name]))
    for position, value in changes:
        places = list(slots(document))
        holder, key = places[position % len(places)]
        holder[key] = copy.deepcopy(value)
    check(name, [json.dumps(line) for line in document] if isinstance(document, list) else document)


PIECES = [
    "Exit code 1\n",
    "<returncode>",
    "</returncode>",
    "9" * 5000,
    "Output: ",
    "\nExit Code: ",
    "\n\n[metadata] {",
    "```bash\n",
    "\n```",
    "<function=f>",
    "<parameter=",
    "<response><commands><keystrokes>",
    '{"analysis": ',
    '"\\ud800"',
    ', "commands": []}',
    '{"exitCode": 1, "stdout": ',
    "}",
    "<exit_code>1</exit_code>",
    "\n\n",
    '{"type": "text", "text": ',
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(TEXTS, TEXTS, st.booleans())
def test_any_mixture_of_dialects(message, answer, in_prose):
    check(
        "agent/trajectory.json", atif(says(message, answer) if in_prose else calls("Bash", message, answer))
    )
