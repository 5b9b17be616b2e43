"""Time, tokens and money: in SQL, as a table, as a line and as a strip."""

import pytest

from store.db.selection import Selection
from store.queries.trials import load_trial
from store.queries.usage import usage
from tests.tui.driving import drive
from tests.tui.made_up import bash, imported, step, write_trial
from tui.reports.terminal import draw
from tui.reports.usage import time_line, usage_page


@pytest.fixture
def store(db, tmp_path):
    """One trial with times and costs by step, and one with only totals."""

    def priced(command, time, cost):
        metrics = {"prompt_tokens": int(cost * 4000), "completion_tokens": 50, "cost_usd": cost}
        return step(bash(command), timestamp=f"2026-01-01T00:{time}Z", metrics=metrics)

    def lasting(time):
        return {"started_at": "2026-01-01T00:00:00Z", "finished_at": f"2026-01-01T00:{time}Z"}

    job = tmp_path / "job"
    steps = [priced("ls", "00:10", 0.25), priced("make", "00:20", 0.5), priced("ls", "01:30", 0.75)]
    write_trial(job, "built", steps, agent_execution=lasting("01:40"))
    write_trial(
        job, "vague", [step(bash("ls"))], agent_execution=lasting("01:40"), agent_result={"cost_usd": 1}
    )
    return imported(db, job)


def test_what_is_not_recorded_by_step_stays_unknown(store):
    assert store.query(
        "select task, model_s, command_s, unknown_s from trial_times join trials using (trial_id) order by 1"
    ) == [("built", 30, 60, 0), ("vague", None, None, 100)]
    page = usage_page(usage(store, Selection()))
    text = " ".join(" ".join("".join(run.text for run in row) for row in draw(page, 100)).split())
    assert "3m20s: unknown 50%, commands ~30%, model ~15%, idle ~5%" in text
    assert "make 1 10.0s 1m00s 2.0k 50 $0.500" in text
    assert text.index("ls 3") < text.index("make 1")
    assert "Not recorded by step unknown - - - - $1.00" in text
    assert "They cost $2.50." in text
    assert "100.0% of the known cost" in text
    assert [(each.name.partition("_")[0], each.cost_usd) for each in usage(store, Selection()).largest] == [
        ("built", 1.5),
        ("vague", 1),
    ]
    [(built,)] = store.query("select trial_id from trials where task = 'built'")
    assert time_line(load_trial(store, built).review).endswith("idle ~10% · make 1m00s")


async def test_a_narrow_grid_shows_the_figure_that_it_is_sorted_by(store, db):
    async with drive(db, (80, 24)) as ui:
        assert "$1.00" not in ui.text()
        await ui.press("s", "9")
        assert "$1.00" in ui.line("vague")


async def test_the_summary_screen_keeps_to_the_filter(store, db):
    async with drive(db, (100, 40)) as ui:
        await ui.press("S")
        assert "can the score be trusted?" in ui.text() and "They cost $2.50." in " ".join(ui.text().split())
        await ui.press("escape", "f", *"built", "enter", "S")
        assert "They cost $1.50." in " ".join(ui.text().split())


@pytest.mark.parametrize(("size", "has_cost"), [((80, 24), False), ((200, 50), True)])
async def test_the_strip_follows_the_cursor(store, db, size, has_cost):
    async with drive(db, size) as ui:
        await ui.press("f", *"built", "enter", "enter", "$", "h")
        assert "▁▁▇▇▂▂  1m00s commands" in ui.line(" time ")
        assert any(line.startswith(" cost ") and "$0.500" in line for line in ui.lines()) == has_cost
