from textual.events import Key

from tests.tui.driving import drive
from tui.screens.sql.examples import EXAMPLES


async def ask(ui, sql):
    ui.app.screen.editor.text = sql
    await ui.press("ctrl+r")


async def test_a_typed_query_opens_in_the_grid_at_its_step(nightly):
    async with drive(nightly) as ui:
        await ui.press(":")
        await ui.answer("from calls where step=4;")
        assert "2 rows" in ui.text() and ": SQL" not in ui.text()
        await ui.press("j", "enter")
        grid = ui.app.grid
        assert "2 of 5 trials" in ui.text()
        assert (grid.table.trial.task, grid.step_number) == ("endless", 4)
        await ui.press("escape")
        assert "2 of 5 trials" not in ui.text()
        await ui.press(":")
        assert "from calls where step=4;" in ui.text()


async def test_every_example_runs(nightly):
    async with drive(nightly) as ui:
        await ui.press(":")
        assert all(name in ui.text() for name in EXAMPLES)
        for number in range(1, len(EXAMPLES) + 1):
            await ui.press("ctrl+o", str(number))
            assert ui.app.screen.results.result.columns, ui.text()


async def test_views_list_their_columns(nightly):
    async with drive(nightly) as ui:
        await ui.press(":", "shift+tab", "enter", "j", "enter")
        assert "▾ trials" in ui.text() and ui.app.screen.editor.text == "trial_id"


async def test_errors_wide_results_and_copying(nightly):
    async with drive(nightly) as ui:
        await ui.press(":")
        await ask(ui, "select nothing from trials")
        assert 'Referenced column "nothing"' in ui.text()
        await ask(ui, "delete from stored.trials")
        assert "Only queries run here" in ui.text()
        await ask(
            ui,
            "select repeat('a', 99) a, a as b, a as c, 'far' || ' right' d from range(20000)",
        )
        assert "the first 10,000 rows" in ui.text() and "far right" not in ui.text()
        await ui.press("l", "l", "l", "l", "y")
        assert "far right" in ui.text() and ui.app.clipboard == "far right"
        await ui.press("enter")
        assert "Only a result with a trial_id" in ui.text()


async def test_a_slow_query_is_cancelled_and_frees_the_store(nightly):
    async with drive(nightly) as ui:
        await ui.press(":")
        await ask(ui, "select 1 as trial_id")
        ui.app.screen.editor.text = (
            "select sum(hash(a.range * b.range)) from range(1000000) a, range(1000000) b"
        )
        ui.app.post_message(Key("ctrl+r", None))  # `press` would wait for the query.
        await ui.sees(lambda: "running…" in ui.text())
        await ui.press("escape")
        assert "cancelled" in ui.text()
        await ui.press("#")
        assert "select 1 as trial_id" in ui.text(), "A tag is made of the result on show."
        await ui.press("escape", "escape", "escape", "x", "1")
        assert (
            "Saved: reject Last change never run · adder" in ui.text() and "once the store" not in ui.text()
        )
