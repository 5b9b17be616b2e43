import json

from tests.tui.driving import drive
from tests.tui.made_up import bash, call, imported, step, write_trial


async def test_claim_check_and_failing_test_are_visible_together(nightly):
    async with drive(nightly) as ui:
        await ui.press("l", "enter")
        assert "6 of 6" in ui.line(" steps !")
        assert "claimed “The task is complete.”" in ui.line(" claim ")
        assert "step 4 $ cat /app/add.py" in ui.line(" check ")
        assert "test_sum assert 0 == 4" in ui.line(" test ")
        assert "▃▃▄▄▅▅▆▆▇▇  6.0k" in ui.line(" input ")


async def test_the_point_of_a_long_assertion_is_in_view(db, tmp_path):
    name = "test_the_report_has_a_row_for_every_day_of_the_month"
    message = f"AssertionError: The report in {'/very/long/path' * 12} should have 31 rows, but has 30"
    output = f"FAILED test_report.py::{name} - {message}\n=== 1 failed in 0.01s ===\n"
    imported(db, write_trial(tmp_path / "job", "report", [step(message="Done.")], verifier=output))
    async with drive(db) as ui:
        await ui.press("enter")
        assert name in ui.line(" test ") and "should have 31 rows, but has 30" in " ".join(ui.text().split())


async def test_tab_goes_through_the_panes(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "tab")
        assert "$ ls /app" in ui.text() and "edit /app" not in ui.text()
        await ui.press("tab")
        assert "modified at step 5 · exact" in ui.text()
        await ui.press("tab")
        assert ui.text().index("✗ test_add.py::test_sum") < ui.text().index("✓ test_add.py::test_exists")
        await ui.press("tab")
        assert "Did it change something" in ui.text()
        assert "Not judged" in ui.pane() and "context window is unknown" in ui.pane()
        await ui.press("tab")
        assert "◆ edit /app/add.py" in ui.text()


async def test_the_workspace_follows_the_step_beside_the_transcript(nightly):
    async with drive(nightly, (200, 60)) as ui:
        await ui.press("enter", "3")
        assert "-     return a * b" in ui.text() and "+     return a - b" in ui.text()
        assert "◆ step 5" in ui.text() and "Rebuilt from the trajectory" in ui.text()
        await ui.press("/")
        await ui.answer("nowhere")
        assert "is not in the file on show" in ui.text()
        await ui.press("d")
        assert "2     return a - b" in ui.text()
        await ui.press("y")
        assert ui.app.clipboard == "def add(a, b):\n    return a - b\n"
        await ui.press("d", "h")
        assert "2     return a * b" in ui.text()
        await ui.press("0")
        assert "No file yet" in ui.text()
        await ui.press(">")
        assert "created at step 3" in ui.text()


async def test_enter_on_a_tag_goes_to_its_step_and_the_grid_follows(nightly):
    async with drive(nightly) as ui:
        await ui.press("0", "enter", "5", "j", "j", "enter")
        assert "6 of 6" in ui.text() and "▎■ step 6" in ui.text()
        await ui.press("escape")
        assert ui.app.grid.step_number == 6


async def test_long_output_folds_and_a_search_unfolds_it(nightly):
    async with drive(nightly, (80, 50)) as ui:
        await ui.press("j", "h", "enter")
        assert "⋯ 288 more lines" in ui.text() and "copied file 299" in ui.text()
        await ui.press("o")
        assert "copied file 20" in ui.text()
        await ui.press("o", "0", "/")
        await ui.answer("NEEDLE")
        assert "a needle in the log" in ui.text() and "2 of 3" in ui.text()
        await ui.press("/")
        await ui.answer("nowhere")
        assert "is not in the transcript" in ui.text()


async def test_scrolling_carries_the_step_along(nightly):
    async with drive(nightly) as ui:
        await ui.press("G", "enter", "g")
        assert "1 of 500" in ui.text()
        await ui.press(*["j"] * 8)
        assert "3 of 500" in ui.text()
        await ui.press("G")
        assert "500 of 500" in ui.text() and "text 500" in ui.text()


async def test_what_could_not_be_read_is_said(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "J", "J", "J")
        assert "untagged: there is no trajectory" in ui.text()
        assert "the JSON is cut off" in ui.text()
        assert " claim unknown" in ui.lines() and " check unknown" in ui.lines()
        assert "reward.txt says 1, but the result records 0" in ui.text()
        await ui.press(*"l]>z2345", "enter", "q")
        assert ui.app.grid.table.trial.task == "digest"


async def test_a_subagent_opens_from_the_step_that_started_it(tmp_path, db):
    starting = step(call("delegate", "ok", job="count"))
    starting["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_path": "helper.json"}]
    folder = write_trial(
        tmp_path / "job", "count", [starting, *[step(bash("ls"))] * 9, step(message="Done.")], 1
    )
    helper = {
        "schema_version": "ATIF-v1.7",
        "agent": {"name": "demo"},
        "steps": [{"step_id": 1, **step(bash("wc -l notes"))}],
    }
    (folder / "agent/helper.json").write_text(json.dumps(helper))
    imported(db, folder)
    async with drive(db) as ui:
        await ui.press("0", "l", "enter")
        assert "Enter opens it" in ui.text() and "wc -l notes" not in ui.text()
        await ui.press("enter")
        assert "subagent of step 2" in ui.text() and "wc -l notes" in ui.text()
        await ui.press("escape")
        assert "2 of 13" in ui.text()


async def test_every_real_trial_opens_in_every_pane(shared, db):
    store = imported(db, shared / "corpus")
    async with drive(db, (200, 60)) as ui:
        await ui.press("p", "enter")
        screen = ui.app.screen
        for trial_id, name in store.query("select trial_id, name from trials"):
            screen.turn_to(trial_id, None)
            # Each round shows one pane on the left and one on the right.
            for panes in (("transcript", "workspace"), ("terminal", "verifier"), ("findings",)):
                for pane in panes:
                    screen.action_pane(pane)
                await ui.settle()
                assert name[:60] in ui.lines()[0] and screen.panes.pager.sections
            model = screen.model
            assert all(section.lines(False) for section in (*model.transcript, *model.terminal))


async def test_a_trial_opens_with_nothing_left_of_the_one_before(nightly):
    async with drive(nightly, (200, 60)) as ui:
        await ui.press("j", "j", "enter")
        fresh = ui.lines()
        await ui.press("q", "g", "enter", "/")
        await ui.answer("add")
        await ui.press("2", "3", "y", "q", "j", "j", "enter")
        assert ui.lines() == fresh
        await ui.press("q")
        await ui.resize(80, 24)
        await ui.press("enter")
        assert "5 findings" in ui.line("1 transcript") and "tidyup --all" in ui.text()


async def test_a_check_typed_in_the_step_that_hands_in_shows_with_its_screen(tmp_path, db):
    screen = "root@box:/app# cd /app && python check.py\nscore: 0.9\n}(env) root@box:/app#\n\nAre you sure?"
    typed = call("bash_command", keystrokes="cd /app && python check.py\n")
    steps = [step(typed, call("mark_task_complete", screen), message="The task is complete.")]
    imported(db, write_trial(tmp_path / "job", "score", steps, agent="terminus-2"))
    async with drive(db) as ui:
        await ui.press("enter", "2")
        assert ui.line(" check ") == " check step 2 $ python check.py → score: 0.9"
        assert "▎score: 0.9" in ui.lines() and "mark_task_complete" not in ui.text()


async def test_a_running_trial_has_made_no_claim_yet(tmp_path, db):
    imported(db, write_trial(tmp_path / "job", "slow", [step(message="Let me think.")], reward=None))
    async with drive(db) as ui:
        await ui.press("enter")
        assert " claim none yet" in ui.lines() and " check none yet" in ui.lines()
