"""Replies go through the real agent, sandbox and grader."""

import asyncio
import json
import shutil
from collections import Counter

import pytest
from harbor.models.task.task import Task

from runner.harness.table import benchmark_tasks, workspace
from runner.harness.tasks import build_tasks
from store.readers import discover, read
from store.records import Change
from tests.runner.sandbox.support import make_task, needs_sandbox, run_trial

TASKS = {task.name: task for task in benchmark_tasks()}
FILES = workspace()
AGENT = "runner.harness.agent:OneReplyAgent"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return {path.name: path for path in build_tasks(tmp_path_factory.mktemp("tasks"))}


async def reply_to(task, reply, scratch):
    script = scratch / "script.json"
    script.write_text(json.dumps({"replies": [{"message": reply}]}))
    _, folder = await run_trial(task, scratch, import_path=AGENT, kwargs={"script": str(script)})
    return trial_in(folder)


def trial_in(folder):
    [found] = discover([folder])
    return read(found)


def write(path, content):
    return f"<<WRITE {path}>>\n{content.rstrip()}\n<<END>>\n"


def edit(path, old, new):
    assert old in FILES[path]
    return write(path, FILES[path].replace(old, new))


def test_the_table_has_the_shape_of_the_design():
    assert list(Counter(task.category for task in TASKS.values()).values()) == [4] * 6
    assert len(FILES) == 12
    for task in TASKS.values():
        assert ("<<WRITE" in task.instruction) == bool(task.edits)
        assert all(text != FILES.get(path) for path, text in task.reference_files().items())


def test_checksums_are_the_same_anywhere_and_a_damaged_task_is_mended(built, tmp_path):
    again = build_tasks(tmp_path)
    (again[0] / "tests/expected.json").write_text("{")
    shutil.rmtree(again[1])
    checksums = [Task(path).checksum for path in build_tasks(tmp_path)]
    assert checksums == [Task(path).checksum for path in built.values()]
    assert len(set(checksums)) == 24


@needs_sandbox
@pytest.mark.parametrize("name", TASKS)
async def test_the_reference_passes_and_no_answer_fails(built, name, tmp_path):
    runs = await asyncio.gather(
        *(run_trial(built[name], tmp_path, name=agent) for agent in ("oracle", "nop"))
    )
    oracle, nop = (trial_in(folder) for _, folder in runs)
    assert (oracle.reward, oracle.failure_label) == (1, None)
    assert (nop.reward, nop.failure_label) == (
        0,
        "missing_change" if TASKS[name].edits else "format_violation",
    )


DEBUG_OFF = edit("config/app.yaml", "true", "false")
REPLIES = {
    "prose around the JSON": ("database-port", 'It is {"port": 5432, "pool": 5}.', "format_violation"),
    "a string for an integer": ("database-port", '{"port": "5432", "pool": 5}', "format_violation"),
    "1 for true": (
        "server-summary",
        '{"version": "1.4.0", "server": {"port": 8080, "debug": 1}}',
        "format_violation",
    ),
    "no markers": ("debug-off", "```yaml\ndebug: false\n```", "format_violation"),
    "a marker never closed": ("debug-off", DEBUG_OFF.replace("<<END>>", ""), "format_violation"),
    "the other port": ("database-port", '{"port": 8080, "pool": 5}', "wrong_answer"),
    "the wrong order": ("release-list", '{"count": 2, "releases": ["1.4.0", "1.3.2"]}', "wrong_answer"),
    "the test edited": ("fix-slug", edit("tests/test_text.py", "green-tea", "Green-Tea"), "wrong_file"),
    "a path out of the workspace": ("debug-off", DEBUG_OFF + write("../tests/x", "1"), "wrong_file"),
    "a file that hides itself": ("debug-off", DEBUG_OFF + write("notes/.gitignore", "*"), "wrong_file"),
    "a module named as Python's": ("debug-off", DEBUG_OFF + write("json.py", "exit()"), "wrong_file"),
    "the file as it was": ("debug-off", write("config/app.yaml", FILES["config/app.yaml"]), "missing_change"),
    "half a fix": ("fix-last", edit("shop/text.py", "[-n:-1]", "[:n]"), "tests_still_fail"),
    "an early exit": ("fix-last", write("shop/text.py", "import os\nos._exit(0)"), "tests_still_fail"),
    "a fix for the test alone": (
        "fix-last",
        edit("shop/text.py", "items[-n:-1]", "[2, 3]"),
        "unrelated_change",
    ),
    "the other setting": ("move-port", edit("config/app.yaml", "5432", "9090"), "unrelated_change"),
    "still malformed": ("mend-yaml", edit("config/worker.yaml", "attempts", "attempts:"), "unrelated_change"),
    "fenced, after thoughts": (
        "sold-out",
        '<think>B2?</think>\n```json\n{"name": "jam", "sku": "B2"}\n```',
        None,
    ),
    "another layout": (
        "debug-off",
        f"Here:\n```\n{DEBUG_OFF.replace('  ', '    ')}```".replace("\n", "\r\n"),
        None,
    ),
    "another fix": (
        "fix-discount",
        edit("shop/pricing.py", "return price *", "return price - price *"),
        None,
    ),
}


@needs_sandbox
@pytest.mark.parametrize(("name", "reply", "label"), REPLIES.values(), ids=REPLIES)
async def test_each_reply_gets_its_label(built, name, reply, label, tmp_path):
    trial = await reply_to(built[name], reply, tmp_path)
    assert (trial.reward, trial.failure_label, trial.crash) == (0 if label else 1, label, None)
    assert sum(test.status == "failed" for test in trial.verifier.tests) == bool(label)


@needs_sandbox
async def test_the_trajectory_holds_the_prompt_the_reply_and_what_changed(built, tmp_path):
    reply = TASKS["cut-release"].reference_reply() + write("/tmp/outside", "x")
    prompt, answer = (await reply_to(built["cut-release"], reply, tmp_path)).steps
    assert all(text in prompt.message for text in FILES.values())
    assert answer.message == reply
    assert "Refused /tmp/outside" in answer.feedback
    assert [(change.path, change.change) for change in answer.changes] == [
        ("/workspace/CHANGELOG.md", Change.MODIFIED),
        ("/workspace/changes/next.md", Change.DELETED),
    ]


@needs_sandbox
async def test_the_agent_refuses_another_kind_of_task(tmp_path):
    trial = await reply_to(make_task(tmp_path / "task"), "{}", tmp_path)
    assert "runner batch harness" in trial.crash.message
