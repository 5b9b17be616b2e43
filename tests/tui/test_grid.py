import re

import pytest
from textual.events import MouseScrollDown

from store.db.database import Store
from store.records import Label, Verdict
from store.writing.labels import save_label
from tests.scored import forked, job_of, stored, trial
from tests.tui.driving import drive
from tests.tui.made_up import bash, imported, step, write_trial


def tasks(ui):
    rows = ui.lines()[: ui.app.grid.table.region.bottom]
    return [line[3:].split()[0] for line in rows if line[1:3] in ("✓ ", "✗ ", "◌ ")]


def at(ui):
    return ui.app.grid.table.trial.task, ui.app.grid.step_number


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_a_job_at_a_glance(nightly, size):
    async with drive(nightly, size) as ui:
        assert "5 trials  ✓ 2 passed  ✗ 3 failed" in ui.text()
        assert "False claim 1" in ui.text()
        assert "! ○ ◆ ≡ ◆ ■" in ui.line("✗ adder ")
        assert "▶+" in ui.line("✓ backup")
        assert "▶×" in ui.line("✗ cleanup")
        assert "untagged" in ui.line("✗ digest") and "⚠" in ui.line("✗ digest")
        assert "○ discover  ≡ read  ◆ write  ▶ execute" in ui.text()


async def test_the_cursor_lands_where_a_run_went_wrong_until_a_column_is_chosen(nightly):
    async with drive(nightly) as ui:
        assert at(ui) == ("adder", 5)
        await ui.press("j", "j")
        assert at(ui) == ("cleanup", 3)
        await ui.press("w")
        assert at(ui) == ("cleanup", 2) and "tidyup: command not found" in ui.text()
        await ui.press("0", "l", "k")
        assert at(ui) == ("backup", 2)
        assert "2 calls ▶○" in ui.text()
        await ui.press("G", "$")
        assert at(ui) == ("endless", 500)
        await ui.press("g", "k")
        assert at(ui) == ("adder", 6)


async def test_brackets_go_through_the_tagged_steps_of_every_row(nightly):
    async with drive(nightly) as ui:
        visited = []
        for key in "]]]][":
            await ui.press(key)
            visited.append(at(ui))
        assert visited == [("adder", 6), ("cleanup", 2), ("cleanup", 3), ("adder", 5), ("cleanup", 3)]


async def test_a_long_run_is_fitted_or_scrolled(nightly):
    async with drive(nightly) as ui:
        await ui.press("G", "$")
        assert "» 500" in ui.line("✓ endless ")
        await ui.press("z")
        assert "»" not in ui.line("✓ endless ")
        assert "full size" in ui.text() and "cat /app/part500" in ui.text()
        assert "◆" not in ui.line("✗ adder")


@pytest.mark.parametrize(
    ("typed", "left"),
    [
        ("outcome passed", ["backup", "endless"]),
        ("false_claim", ["adder"]),
        ("untagged", ["digest"]),
        ("task clean", ["cleanup"]),
        ("agent other", ["cleanup"]),
        ("model large", ["cleanup"]),
        ("problem", ["digest"]),
    ],
)
async def test_filters(nightly, typed, left):
    async with drive(nightly) as ui:
        await ui.press("f")
        await ui.answer(typed)
        assert tasks(ui) == left
        assert "2/5 passed" in ui.text() or typed.split()[0] in ("task", "agent", "model")
        await ui.press("escape")
        assert len(tasks(ui)) == 5


async def test_outcomes_sorting_and_grouping(nightly):
    async with drive(nightly) as ui:
        await ui.press("o")
        assert tasks(ui) == ["adder", "cleanup", "digest"]
        await ui.press("o", "o", "s", "4")
        assert tasks(ui)[:2] == ["endless", "adder"] and at(ui)[0] == "endless"
        await ui.press("b")
        assert "adder · 0/1 passed" in ui.text()
        await ui.press("b")
        assert "passed ·" not in "".join(ui.lines()[:10])


async def test_jobs_that_share_a_name_stay_apart(tmp_path, db):
    for place, reward in (("a", 1), ("b", 0)):
        imported(db, write_trial(tmp_path / place / "job", f"task-{place}", [step(bash("ls"))], reward))
    async with drive(db) as ui:
        assert tasks(ui) == ["task-b", "task-a"]
        assert "job (id 2) · 0/1 passed" in ui.text()
        await ui.press("f")
        await ui.answer("job (id 1)")
        assert tasks(ui) == ["task-a"]


async def test_search_jumps_to_the_step_and_shows_the_match(nightly):
    async with drive(nightly) as ui:
        await ui.press("/")
        await ui.answer("Needle")
        assert tasks(ui) == ["backup", "cleanup"] and at(ui) == ("backup", 2)
        assert "a needle in the log" in ui.text() and ui.line("backup__1").endswith("step 2")
        await ui.press("n")
        assert at(ui) == ("cleanup", 2)
        await ui.press("N", "enter")
        assert "a needle in the log" in ui.text()
        await ui.press("q", "/")
        await ui.answer("a.*b")
        assert "No trial matches" in ui.text()
        await ui.press("enter", "x", "]", "l", "z", "r", "y", "escape")
        assert len(tasks(ui)) == 5


async def test_the_mouse(nightly):
    async with drive(nightly) as ui:
        await ui.click("▶×")
        assert at(ui) == ("cleanup", 2)
        await ui.click("False claim 1")
        assert tasks(ui) == ["adder"]
        await ui.click("≡  ◆", times=2)
        assert "4 of 6" in ui.text()
        await ui.click("4 verifier")
        assert "1 of 2 tests failed" in ui.text()


async def test_a_removed_job_leaves_the_grid(nightly, runner, tmp_path):
    imported(nightly, write_trial(tmp_path / "extra", "spare", [step(bash("ls"))]))
    async with drive(nightly) as ui:
        assert at(ui)[0] == "spare"
        runner("remove", "extra")
        await ui.until(lambda: "5 trials" in ui.text())
        assert at(ui)[0] == "adder"


async def test_help_palette_and_themes(nightly):
    async with drive(nightly, (200, 60)) as ui:
        await ui.press("?")
        assert "Next tagged step" in ui.text() and "Did it say that it was done" in ui.text()
        assert "Next pane" not in ui.text()
        await ui.press("escape", "ctrl+p")
        await ui.answer("show failures")
        assert tasks(ui) == ["adder", "cleanup", "digest"]
        before = ui.lines()[:-1]
        for theme in ("light", "plain", "dark"):
            await ui.press("T")
            assert ui.app.theme == theme and ui.lines()[:-1] == before
        await ui.press("ctrl+p")
        await ui.answer("nord")
        assert ui.app.theme == "nord"


@pytest.mark.parametrize("size", [(20, 5), (1, 1)])
async def test_a_tiny_terminal_breaks_nothing(nightly, size):
    async with drive(nightly, size) as ui:
        await ui.press(
            "j", "z", "l", "f", "escape", "enter", *"2345?q", "q", "A", "q", ":", "ctrl+o", "1", "l", "q"
        )
        await ui.resize(80, 24)
        assert len(tasks(ui)) == 5


async def test_a_filter_that_hides_the_cursors_trial_starts_from_the_top(nightly):
    async with drive(nightly) as ui:
        await ui.press("G", "o")
        assert at(ui)[0] == "adder"


async def test_under_a_tags_filter_the_cursor_lands_on_that_tags_step(nightly):
    async with drive(nightly) as ui:
        await ui.press("f")
        await ui.answer("false claim")
        assert at(ui) == ("adder", 6) and "The task is complete." in ui.text()


async def test_tags_that_do_not_fit_are_counted_not_cut(nightly):
    async with drive(nightly) as ui:
        row = ui.app.grid.table.trial
        for name in ("first_of_my_own", "second_of_my_own", "third_of_my_own"):
            save_label(ui.app.context.store, Label(row.key, row.digest, Verdict.ADD, name, steps=[2]))
        await ui.until(lambda: len(ui.app.grid.table.trial.tags) == len(row.tags) + 3)
        assert re.search(r"\w✓? \+5\b", ui.line("✗ adder ")) and "…" not in ui.line("✗ adder ")


async def test_the_wheel_and_the_scrollbar_go_through_a_long_list(tmp_path, db):
    for n in range(40):
        write_trial(tmp_path / "job", f"task{n:02}", [step(bash("ls"))])
    imported(db, tmp_path / "job")
    async with drive(db) as ui:
        table = ui.app.grid.table
        assert ui.line("✗ task00 ").endswith("▐")
        table.post_message(MouseScrollDown(table, 5, 5, 0, 0, 0, False, False, False))
        await ui.until(lambda: "task00" not in tasks(ui))
        await ui.pilot.click(offset=(79, table.region.bottom - 1))
        await ui.settle()
        assert at(ui)[0] == "task39" and ui.line("✗ task39 ").endswith("▐")


@pytest.mark.parametrize("size", [(80, 24), (160, 24), (200, 60)])
async def test_the_preview_gives_the_tags_reason_at_any_size(nightly, size):
    async with drive(nightly, size) as ui:
        assert "Last change never run: Step 5 changed" in ui.line("Suspect 1")


async def test_a_match_in_the_verifiers_output_opens_there(nightly):
    async with drive(nightly, (100, 24)) as ui:
        await ui.press("/")
        await ui.answer("short test summary")
        assert tasks(ui) == ["adder"] and "0 steps, 1 trial by name or verifier output" in ui.text()
        await ui.press("enter")
        assert "short test summary info" in ui.text() and ui.app.screen.panes.active == "verifier"


async def test_long_names_keep_their_ends_and_a_jobs_heading_stays_in_view(db):
    stored(db, [trial("nightly", f"a-long-family__of-tasks-{n}", "F") for n in range(100, 130)])
    async with drive(db) as ui:
        await ui.press("G")
        assert "nightly · 0/30 passed" in ui.lines()[ui.app.grid.table.region.y]
        assert tasks(ui)[-2:] == ["a-long-famil…ks-128", "a-long-famil…ks-129"]
        await ui.click("nightly · 0/30")
        assert at(ui)[0].endswith("129")


async def test_a_few_failures_among_many_passes_get_room_for_their_tags(tmp_path, db):
    stored(db, job_of("passes", " ".join("P" * 30)))
    steps = [step(bash("tidyup", "bash: tidyup: command not found", 127)), *[step(bash("ls"))] * 60]
    imported(db, write_trial(tmp_path / "job", "lone", [*steps, step(message="The task is complete.")]))
    async with drive(db) as ui:
        assert "Stuck in a loop +2" in ui.line("✗ lone ")


async def test_a_run_gets_narrow_cells_before_it_loses_a_step(tmp_path, db):
    stored(db, job_of("short", "P P P P P P P P"))
    imported(db, write_trial(tmp_path / "job", "long", [step(bash("ls"))] * 35, 1))
    async with drive(db) as ui:
        assert "!" + "○" * 35 in ui.line("✓ long ") and "! ○" in ui.line("✓ task-00 ").replace("  ", " ")


async def test_branches_follow_their_attempt_and_say_what_was_done_to_them(db):
    attempt, treated, baseline = forked("study", "game", "P", {("stale-1", 2, "refresh"): "FP"})
    treated.name, baseline.name = "game__stale-1-refresh-2-9abb3e", "game__stale-1-baseline-0-39f0c5"
    stored(db, [treated, baseline, attempt])
    async with drive(db, (110, 24)) as ui:
        rows = [line[3:].split()[1:3] for line in ui.lines() if line[3:].startswith("game ")]
        assert rows == [["credulous", "1"], ["stale-1-refresh-2", "br"], ["stale-1-baseline-0", "br"]]
        await ui.press("f")
        await ui.answer("branch baseline")
        assert "1 of 3 trials" in ui.text()


async def test_a_hidden_preview_still_reads_the_cursors_trial_ahead(nightly):
    async with drive(nightly) as ui:
        await ui.press("p", "j")
        assert "backup__1" not in ui.text()
        with Store(nightly).writing():
            await ui.pilot.press("enter")
            await ui.sees(lambda: "1 transcript" in ui.text() and "backup__1" in ui.lines()[0])


async def test_a_job_that_stopped_early_says_what_it_lacks(db, tmp_path):
    job = write_trial(tmp_path / "job", "adder", [step(message="Done.")], 1).parent
    (job / "result.json").write_text('{"id": "j", "n_total_trials": 10}')
    imported(db, job)
    async with drive(db) as ui:
        assert "1/1 passed · 9 missing" in ui.text() and "9 missing" in ui.line(" stepgrid ")


async def test_a_trial_found_by_its_name_opens_on_its_transcript(db, tmp_path):
    imported(db, write_trial(tmp_path / "job", "short", [step(message="Done.")], task_name="polyglot-c-py"))
    async with drive(db) as ui:
        await ui.press("/")
        await ui.answer("polyglot")
        await ui.press("enter")
        assert ui.app.screen.panes.active == "transcript"
