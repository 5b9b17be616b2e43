import pytest

from store.queries.search import search
from tests.tui.made_up import bash, call, imported, step, write_trial


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    steps = [
        step(bash("grep 'a.*(b' notes", "100% of C:\\dir")),
        step(call("write", path="/app/x", content='say "Größe" 日志')),
        step(message="It's done.", reasoning_content="thinking aloud"),
    ]
    return imported(folder / "store.duckdb", write_trial(folder / "job", "task", steps))


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("A.*(B", [2]),
        ("0% of c:\\", [2]),
        ('"GRÖßE" 日志', [3]),
        ("it's", [4]),
        ("ALOUD", [4]),
        ("do", [1, 4]),
        ("d.ne", None),
        ("d_ne", None),
    ],
)
def test_text_is_found_as_typed_in_any_case(store, text, steps):
    assert search(store, text, [1]).get(1) == steps


def test_a_tasks_name_is_found_without_any_step(tmp_path):
    trial = write_trial(tmp_path / "job", "short", [step(message="Hi.")], task_name="polyglot-c-py")
    assert search(imported(tmp_path / "s.duckdb", trial), "Polyglot-C", [1]) == {1: []}
