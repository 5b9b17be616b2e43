import pytest

from runner.harness.prompts import HARNESSES, load_harness, render
from runner.harness.table import benchmark_tasks, workspace
from store.records import UserError

TASKS = benchmark_tasks()


def prompt(harness, task):
    return render(load_harness(str(harness)).template, task.instruction, workspace(), task.brief())


def test_every_prompt_opens_with_the_same_twelve_files_and_holds_its_task():
    prompts = {(name, task.instruction): prompt(name, task) for name in HARNESSES for task in TASKS}
    [shared] = {text.partition("=== end of files ===")[0] for text in prompts.values()}
    assert all(text in shared for text in workspace().values())
    assert all(instruction.strip() in text for (_, instruction), text in prompts.items())


def test_each_harness_adds_its_own_structure():
    task = next(task for task in TASKS if task.name == "move-port")
    signs = ["Plan", "may change: README.md, config/app.yaml", "Preflight", task.brief().criteria]
    found = {name: [sign in prompt(name, task) for sign in signs] for name in HARNESSES}
    assert found == {"light": [False] * 4, "balanced": [True, True, False, False], "strict": [True] * 4}


def test_a_users_template_as_windows_saves_it(tmp_path):
    path = tmp_path / "terse.txt"
    path.write_bytes('\ufeffLike {"a": 1}, for $5:\r\n{task}\r\n{files}\r\n'.encode())
    assert load_harness(str(path)).name == "terse"
    assert prompt(path, TASKS[0]).startswith(f'Like {{"a": 1}}, for $5:\n{TASKS[0].instruction}=== ')


def test_a_users_template_never_takes_one_of_our_names(tmp_path):
    (tmp_path / "strict.txt").write_text("{task}")
    assert load_harness(str(tmp_path / "strict.txt")).name == "own-strict"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no harness"),
        (b"Hi", "never states the task"),
        (b"{taks}", "unknown field"),
        (b"\xff", "UTF-8"),
    ],
)
def test_a_bad_template_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "mine.txt").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        load_harness(str(tmp_path / "mine.txt"))
