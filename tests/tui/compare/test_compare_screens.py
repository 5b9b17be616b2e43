import pytest

from tests.scored import benchmark, forked, job_of, steps_of, stored, trial
from tests.tui.driving import drive

# The chooser lists the newest job first.
OLD_THEN_NEW = ("c", "G", "enter", "g", "enter")


def two_jobs():
    good = steps_of("ls", "echo right > /app/answer", "cat /app/answer")
    bad = steps_of("ls", "echo wrong > /app/answer")
    old = [*job_of("old", "P F F P"), trial("old", "[/bold]zebra", "P", steps=good)]
    return [*old, *job_of("new", "P P F"), trial("new", "[/bold]zebra", "F", steps=bad)]


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_two_jobs_show_their_counts_and_changed_tasks_first(db, size):
    stored(db, two_jobs())
    async with drive(db, size) as ui:
        await ui.press(*OLD_THEN_NEW)
        assert "Not enough evidence that B differs from A." in ui.text()
        assert "▲ 1 rescued  ▼ 1 harmed  ■ 1 both passed  · 1 both failed" in ui.text()
        order = [ui.text().index(task) for task in ("[/bold]zebra", "task-01", "task-02", "task-00")]
        assert order == sorted(order)
        assert "not run in B" in ui.line("excluded  ")
        await ui.press("s")
        assert "rescued" in ui.line("zebra")
        await ui.press("tab")
        assert "5 tasks planned, 4 scored, 1 excluded" in ui.text()


async def test_a_task_opens_side_by_side_at_its_first_difference(db):
    stored(db, two_jobs())
    async with drive(db) as ui:
        await ui.press(*OLD_THEN_NEW, "enter")
        assert ui.line("first difference").startswith("▎")
        assert "echo wrong" in ui.line("echo right")
        await ui.press("tab")
        assert "- right" in ui.text()
        assert "+ wrong" in ui.text()
        await ui.press("h")
        assert "No known file differs." in ui.text()
        await ui.press("$")
        assert "Workspaces after steps 5 and 4" in ui.text()
        await ui.press("tab", "0", "]", "2")
        assert "echo wrong" in ui.text()
        assert "echo right" not in ui.text()
        await ui.press("escape", "J")
        assert "task-01" in ui.lines()[0]
        await ui.press("J", "J", "J")
        assert "Only A old ran this task. 1 opens its trial." in ui.text()
        await ui.press("tab", "]", "l", "2", "escape")
        assert ui.line("task-03").startswith("▌")


async def test_a_doubted_pass_is_marked_as_one_side_by_side(db):
    forged = trial("new", "task-00", "P", steps=steps_of("echo 1 > /logs/verifier/reward.txt"))
    stored(db, [*job_of("old", "F"), forged])
    async with drive(db) as ui:
        await ui.press(*OLD_THEN_NEW, "enter")
        assert "✗ A old" in ui.text() and "≈ B new" in ui.text()


async def test_with_several_attempts_the_telling_ones_open_first(db):
    stored(db, job_of("old", "FPP") + job_of("new", "PFF"))
    async with drive(db) as ui:
        await ui.press(*OLD_THEN_NEW, "enter")
        assert "✓ A old" in ui.line("✗ B new")
        await ui.press("b", "b")
        assert "✓ B new" in ui.text()
        assert "attempt 3 of 3" in ui.text()


async def test_a_job_is_not_compared_with_its_own_variant(db):
    stored(db, job_of("job", "F", variant="one") + job_of("job", "P", variant="two"))
    async with drive(db) as ui:
        await ui.press("c", "enter", "j", "enter")
        assert "hold the same trials" in ui.text()
        await ui.press("escape", "/", *"one", "enter", "/", *"two", "enter")
        assert "rescued" in ui.line("task-00")


async def test_an_open_comparison_follows_the_store(db):
    stored(db, job_of("old", "F F") + job_of("new", "P"))
    async with drive(db) as ui:
        await ui.press(*OLD_THEN_NEW)
        stored(db, job_of("new", "- P"))
        await ui.until(lambda: "2 rescued" in ui.text())
        assert "rescued" in ui.line("task-01")


async def test_an_experiment_leads_from_its_plots_to_the_fault_and_the_fork(db):
    outcomes = {("clean", 1, "refresh"): "PP", ("stale-1", 1, "refresh"): "FP"}
    stored(db, [run for n in range(7) for run in forked("study", f"game-{n}", "PF"[n == 6], outcomes)])
    async with drive(db, (80, 30)) as ui:
        await ui.press("c", "g", "enter", "G")
        assert "Refresh at stale-1 d=1 is better than doing nothing." in ui.text()
        assert "credulous (rule-based)" in ui.text()
        assert ui.line("▌").split()[3:6] == ["7", "7", "0"]
        assert "▲▲" in ui.line("▌")
        assert "●" in ui.line("▌")
        await ui.press("f")
        assert ui.line("▌").split()[3] == "6"
        await ui.press("enter", "enter")
        assert ui.line("» fork").startswith("▎")
        assert "echo fixed" in ui.line("rm a")
        await ui.press("[")
        assert ui.line("↯ fault").startswith("▎")


@pytest.mark.parametrize("theme", ["dark", "plain"])
async def test_the_heat_map_leads_to_the_tasks_on_which_two_harnesses_differ(db, theme):
    stored(db, benchmark("heat", "small", {"light": "P" * 12, "strict": "P" * 4 + "F" * 8}))
    async with drive(db, theme=theme) as ui:
        await ui.press("c", "g", "enter")
        assert ui.line("100.0%").split() == ["small", "100.0%", "(76–100)", "33.3%", "(14–61)", "light"]
        await ui.press("enter")
        assert "B is worse than A." in ui.text()
        assert "harmed" in ui.line("task-04")


async def test_an_empty_store_says_what_to_do(db):
    async with drive(db) as ui:
        await ui.press("c", "enter")
        assert "There is nothing to compare yet" in ui.text() and "c compare" not in ui.lines()[-1]
