import pytest

from store.queries.trials import load_trial
from tests.tui.driving import drive
from tests.tui.made_up import bash, call, imported, step, write_trial
from tui.reports.markdown import markdown
from tui.reports.trial import trial_page

DONE = step(message="The task is complete.")
LOG = (
    "FAILED t.py::test_ties - /app/top.py is wrong\nFAILED t.py::test_luck - assert 1 == 2\n2 failed in 1s\n"
)


@pytest.fixture
def ranked(db, tmp_path):
    steps = [
        step(bash("ls /app")),
        step(call("write", "ok", path="/app/top.py", content="print(1)")),
        step(call("write", "ok", path="/app/rest.py", content="print(2)")),
        step(bash("python3 /app/top.py; python3 /app/rest.py", "1\n2")),
        DONE,
    ]
    return imported(db, write_trial(tmp_path / "job", "rank", steps, verifier=LOG))


async def test_the_cursor_starts_at_the_first_suspect_and_w_goes_round(ranked):
    async with drive(ranked.path) as ui:
        assert ui.app.grid.step_number == 3 and "`test_ties` names `/app/top.py`" in ui.line("Suspect 1")
        await ui.press("w")
        assert "a guess: `/app/rest.py`" in ui.line("Suspect 2")
        await ui.press("enter", "w", "w")
        assert "3 of 6" in ui.text() and "written here" in ui.line("Suspect 1")


async def test_enter_on_a_failing_test_goes_to_what_it_names(ranked):
    async with drive(ranked.path) as ui:
        await ui.press("$", "enter", "4", "enter")
        assert "3 of 6" in ui.text() and "▎◆ step 3" in ui.text()
        await ui.press("4", "j", "enter")
        assert "names nothing that a step" in ui.text()


def test_show_gives_the_suspects_before_the_steps(ranked):
    page = markdown(trial_page(load_trial(ranked, 1)))
    assert page.index("Suspect steps") < page.index("ties") < page.index("Step 1 ")


async def test_a_rejected_cause_is_no_clue(db, tmp_path):
    again = step(bash("python3 /app/go.py", "ValueError: no good", 1))
    steps = [step(call("write", "ok", path="/app/go.py", content="x")), *[again] * 4, DONE]
    store = imported(db, write_trial(tmp_path / "job", "go", steps))
    stored = load_trial(store, 1)
    assert not stored.suspects[0].guess and stored.tags[0].family == "cause"
    async with drive(db) as ui:
        assert f"+{len(stored.tags) - 1}" in ui.line("✗ go ")
        await ui.press("x", "x")
        await ui.until(lambda: not ui.app.grid.table.trial.tags)
        assert ui.app.grid.table.trial.suspects[0] == 2
    assert all(suspect.guess for suspect in load_trial(store, 1).suspects)


def test_a_failure_is_suspected_where_it_parts_from_a_pass(db, tmp_path):
    def attempt(name, reward, *commands):
        write_trial(
            tmp_path / "job", "look", [*(step(bash(c, "ok")) for c in commands), DONE], reward, name=name
        )

    attempt("a", 1, "ls", "cat x", "cat y")
    attempt("b", 0, "ls", "cat z", "cat y")
    attempt("c", 0, "pwd", "cat x", "cat y")
    found = imported(db, tmp_path / "job").query(
        "select name, rank, step from suspects join trials using (trial_id) where reason like '%same calls%'"
    )
    assert found == [("b", 1, 3)]
