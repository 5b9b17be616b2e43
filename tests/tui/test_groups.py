from tests.scored import job_of, stored
from tests.tui.driving import drive


async def test_a_group_and_a_task_filter_the_grid_within_its_scope(db):
    stored(db, job_of("a", "PF E E") + job_of("b", "E", model="other"))
    async with drive(db) as ui:
        await ui.press("f")
        await ui.answer("small")
        await ui.press("F")
        assert "3 failures, each counted once" in ui.text()
        await ui.press("enter")
        assert sorted(ui.app.grid.table.listing.places) == [3, 4]
        await ui.press("escape", "M")
        assert "1/2" in ui.line("task-00") and "flaky" in ui.line("task-00")
        await ui.press("tab")
        assert "No test has failed twice" in ui.text()
        await ui.press("tab", "enter")
        assert sorted(ui.app.grid.table.listing.places) == [1, 2]
