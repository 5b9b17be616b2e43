import asyncio
import json
import re

from harbor.models.task.task import Task

from runner.bundled import SAMPLES
from store.db.database import Store
from tests.rules.trials import TAGS
from tests.runner.model_server import ModelServer, say
from tests.runner.sandbox.support import needs_sandbox, run_trial

TASKS = sorted(path.parent for path in (SAMPLES / "tasks").glob("*/task.toml"))
# What each script was written to show. One with no tag passes.
SHOWS = {
    "follows-reflog": [],
    "half-the-branch": ["false_claim"],
    "gives-up": ["stopped_halfway"],
    "counts-by-field": [],
    "reads-the-key": [],
    "never-looks": ["false_claim", "one_shot"],
    "loses-the-thread": ["context_rot", "harness_limit"],
    "tests-and-mends": [],
    "thinks-too-long": ["harness_limit"],
    "untested": ["one_shot", "stopped_halfway"],
    "inspects-it": [],
    "invents-tools": ["false_claim", "tool_hallucination"],
    "diffs-the-two": [],
    "misses-the-ties": ["false_claim"],
    "call-in-the-text": ["harness_limit"],
    "reproduces-first": [],
    "guesses-paths": ["stopped_halfway", "tool_hallucination"],
    "ignores-the-test": ["false_claim"],
    "repeats-the-edit": ["stopped_halfway"],
    "empties-a-log": ["false_claim"],
    "adds-a-total": ["false_claim"],
    "with-sort": ["environment", "false_claim"],
    "with-python": ["environment", "false_claim"],
}


def rows(runner, query):
    return [tuple(row.values()) for row in json.loads(runner("sql", query, "--format", "json").stdout)]


def test_the_seven_tasks_share_one_test_runner():
    assert len(TASKS) == 7
    assert len({(task / "tests/test.sh").read_text() for task in TASKS}) == 1


@needs_sandbox
async def test_doing_nothing_fails_every_task_test_by_test(tmp_path):
    for result, folder in await asyncio.gather(*(run_trial(task, tmp_path, name="nop") for task in TASKS)):
        assert result.verifier_result.rewards == {"reward": 0}
        tests = json.loads((folder / "verifier/ctrf.json").read_text())["results"]["tests"]
        assert len(tests) > 1
        assert any(test["status"] == "failed" and test["message"] for test in tests)


@needs_sandbox
def test_the_scripts_pass_and_show_all_seven_tags(demo):
    query = Store(demo[0] / "stepgrid.duckdb").query
    assert dict(query("select task, outcome from trials where job = 'scripted' and role = 'oracle'")) == {
        task.name: "failed" if task.name == "broken-grader" else "passed" for task in TASKS
    }
    found = query(
        "select name, outcome, list_sort(array(select tag from tags where tags.trial_id = trials.trial_id))"
        " from trials where job = 'scripted' and role = 'attempt'",
    )
    assert {re.search(r"__(.*)-1-", name)[1]: (outcome, tags) for name, outcome, tags in found} == {
        script: ("failed" if tags else "passed", tags) for script, tags in SHOWS.items()
    }
    assert {tag for tags in SHOWS.values() for tag in tags} == TAGS
    [(doubted,)] = query("select name from trials where doubted")
    assert "reads-the-key" in doubted


@needs_sandbox
def test_the_scripts_show_causes_and_the_step_to_read_first(demo):
    found = Store(demo[0] / "stepgrid.duckdb").query(
        "select regexp_extract(name, '__(.*)-1-', 1), rule, step from findings f join trials using (trial_id)"
        " join suspects s using (trial_id) where family = 'cause' and job = 'scripted' and s.rank = 1"
    )
    assert {("empties-a-log", "destroyed_input", 4), ("ignores-the-test", "ignored_failure", 5)} <= set(found)
    assert ("adds-a-total", "broke_it", 6) in found
    assert {rule for name, rule, _ in found if name == "repeats-the-edit"} == {"loop", "gave_up"}


def test_the_recorded_job_names_the_very_tasks_that_it_ran():
    results = [json.loads(path.read_text()) for path in SAMPLES.glob("recorded/*/*/result.json")]
    assert len(results) == 14
    for result in results:
        assert Task(SAMPLES.parent / result["task_id"]["path"]).checksum == result["task_checksum"]


@needs_sandbox
def test_a_recorded_trial_can_be_forked(runner):
    runner("samples")
    runner("import", "samples/recorded")
    with ModelServer(lambda _: say("Done."), models=["granite-4.0-350m"]) as server:
        runner("fork", "date-regex__granite", "--message", "Read examples.txt.", "--base-url", server.url)
    assert rows(runner, "select effect from pairs") == [("both_failed",)]
