import pytest

from tests.runner.router.rooms import experiments
from tests.tui.driving import drive
from tui.drawing.steps import decision_lines


@pytest.fixture
def rooms(tmp_path_factory, tmp_path):
    return experiments(tmp_path_factory, tmp_path)


async def open_router(ui):
    await ui.press("c", "/")
    await ui.answer("router.json")


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_policies_stand_side_by_side_and_a_pair_shows_each_decision(rooms, runner, db, size):
    runner("router", "eval", "router.json", "test")
    async with drive(db, size) as ui:
        await open_router(ui)
        for policy in ("CIR", "always", "anomaly", "rate-matched"):
            assert "●" in ui.line(f"   {policy} ")
        await ui.press("enter")
        assert "step 6, stale-2" in ui.text()
        await ui.press("enter")
        at = ui.lines().index(ui.line("utility  CIR"))
        assert ui.lines()[at].split()[:5] == ["step", "p_err", "p0", "p1", "utility"]
        rows = [line.split() for line in ui.lines()[at + 1 : at + 4]]
        assert [row[0] for row in rows] == ["5", "6", "8"]
        assert [row[5] for row in rows[:2]] == ["wait,", "refresh"]
        assert f"p_err {rows[1][1]}" in ui.text()
        assert "» router: refresh" in ui.text()
        assert "stale-2 · 1 of 30" in ui.text()
        assert not any("…" in line for line in ui.lines()[at : at + 4])


async def test_a_live_run_shows_the_decisions_that_it_recorded(rooms, runner, db):
    runner(
        "batch",
        rooms,
        "-a",
        "credulous",
        "--router",
        "router.json",
        "--fault",
        "stale-2",
        "--fault-at",
        "test",
    )
    runner("router", "eval", "router.json", "test")
    async with drive(db, (200, 60)) as ui:
        await open_router(ui)
        await ui.press(*"jjjjj")
        assert "CIR live" in ui.text()
        await ui.press("enter", "enter")
        at = ui.lines().index(ui.line("drove p_err"))
        assert [line.split()[0] for line in ui.lines()[at + 1 : at + 4]] == ["2", "3", "4"]
        await ui.press("0", "]")
        assert "↯ fault: the agent was shown" in ui.text()


@pytest.mark.parametrize(
    "note", [{}, {"too_low": 3, "p0": "x", "drivers": {"p0": {"\x1b[2J": 1.0, "b": []}}}]
)
def test_a_strangers_note_stays_text(note):
    text = "".join(span.text for line in decision_lines(note) for span in line.spans)
    assert "wait" in text
    assert "\x1b" not in text
