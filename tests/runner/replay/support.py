"""A small task with two tests, other agents' trials of it, and their replays."""

import json

from runner.importing import import_paths, open_store
from runner.planning.spec import Spec
from runner.replay.job import ReplayJob, Request
from store.queries.trials import load_trial
from tests.jobs import write_trial
from tests.runner.sandbox.support import make_task

# It leaves a trace, which fails both tests of any later grading that can see it.
TEST = """
reward=1
check() { if [ ! -e /app/graded ] && eval "$2"; then word=PASSED; else word=FAILED reward=0; fi
  echo "$word ../tests/test_it.py::$1"; }
check test_answer '[ "$(cat answer)" = 42 ]'
check test_tidy '[ ! -e junk ]'
touch /app/graded
echo $reward > /logs/verifier/reward.txt
"""


def two_tests(tmp_path, **parts):
    return make_task(tmp_path / "task", **{"test": TEST, "solution": "echo 42 > answer"} | parts)


def foreign_trial(folder, *calls, tests=None, reward=0, **result):
    """A call is a command, or (tool, arguments[, result]). `tests` are the two recorded statuses."""
    write_trial(folder, commands=[""] * len(calls), reward=reward, **result)
    record = json.loads((file := folder / "agent/trajectory.json").read_text())
    for step, call in zip(record["steps"][1:], calls, strict=False):
        tool, arguments, *said = ("bash", {"command": call}) if isinstance(call, str) else call
        step["tool_calls"][0] |= {"function_name": tool, "arguments": arguments}
        step["metrics"]["prompt_tokens"] = 1000 * step["step_id"]
        step["observation"]["results"][0]["content"] = said[0] if said else "ok"
    file.write_text(json.dumps(record))
    if tests:
        (folder / "verifier").mkdir()
        names = ("test_answer", "test_tidy")
        lines = [f"{word} test_it.py::{name}" for word, name in zip(tests.split(), names, strict=True)]
        (folder / "verifier/test-stdout.txt").write_text("\n".join(lines))
    return folder


async def replay_job(tmp_path, backend="bubblewrap", spec=None, **request):
    store = open_store(tmp_path / "stepgrid.duckdb", create=True)
    import_paths(store, [tmp_path / "job"])
    fields = {"tasks": [str(tmp_path / "task")], "backend": backend} | (spec or {})
    job = ReplayJob(store, Spec(**fields), Request(**request))
    await job.plan([trial_id for (trial_id,) in store.query("select trial_id from trials order by name")])
    await job.run(lambda done, total: None)
    return job


async def replayed(tmp_path, **how):
    """The only trial, as the store then has it."""
    job = await replay_job(tmp_path, **how)
    [entry] = job.entries
    assert entry.problem is None, entry.problem
    return load_trial(job.store, entry.trial_id)


def rewards(stored):
    return {grade.step: grade.reward for grade in stored.replay.grades}
