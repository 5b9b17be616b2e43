import errno
import os

from store.db.database import Store
from tests.tui.driving import drive


def tags(db, task):
    rows = Store(db).query(
        "select tag, steps, origin from tags join trials using (trial_id) where task = ?", [task]
    )
    return {tag: (steps, origin) for tag, steps, origin in rows}


async def test_reject_and_undo(nightly):
    async with drive(nightly) as ui:
        await ui.press("x", "3")
        assert "Saved: reject False claim" in ui.text()
        assert list(tags(nightly, "adder")) == ["one_shot"]
        assert "+1" in ui.line("✗ adder ") and "2 to review" in ui.text()
        await ui.press("x", "x")
        assert "untagged" in ui.line("✗ adder ")
        await ui.press("u", "u")
        assert set(tags(nightly, "adder")) == {"one_shot", "false_claim"}
        await ui.press("u")
        assert "nothing to undo" in ui.text() and "3 to review" in ui.text()


async def test_the_tags_pane_needs_one_key(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "5", "j", "a", "j", "x")
        assert tags(nightly, "adder") == {"one_shot": ([5], "human")}
        assert "rejected" in ui.line("⚑ False claim")
        await ui.press("a")
        assert tags(nightly, "adder")["false_claim"] == ([6], "human")


async def test_adding_a_tag_with_a_note_at_two_steps(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "h", "t", *"your own", "enter")
        await ui.answer("misread it")
        await ui.answer("not a sum")
        await ui.press("h", "t", *"misread", "enter", "enter")
        assert tags(nightly, "adder")["misread_it"] == ([3, 4], "human")
        await ui.press("5")
        assert "add misread_it at step 4 “not a sum”" in ui.pane()


async def test_a_typed_tag_is_spelled_as_on_the_command_line(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "h", "t", *"your own", "enter")
        await ui.answer("Off-by One")
        await ui.press("enter")
        assert tags(nightly, "adder")["off_by_one"] == ([4], "human")


async def test_changing_the_claim_swaps_the_tags(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "C", "2")
        assert "hedged" in ui.line(" claim ") and "Stopped halfway" in ui.line(" found ")


async def test_the_queue_and_the_agreement_screen(nightly):
    async with drive(nightly) as ui:
        await ui.press("A")
        assert "No labels yet" in ui.text()
        await ui.press("q", "enter", "a", "2", "r")
        assert "cleanup" in ui.lines()[0]
        await ui.press("x", "3", "r", "t", *"environment", "enter", "enter", "r")
        assert "digest" in ui.lines()[0] and "No failure here is left" in ui.text()
        await ui.press("A")
        assert ui.line("Did not check").split()[3:7] == ["1", "0", "0", "100%"]
        assert ui.line("Made-up tool").split()[4:8] == ["0", "1", "0", "0%"]
        assert ui.line("Broken environment").split()[2:5] == ["0", "0", "1"]
        await ui.press("enter")
        assert "1 of 5 trials" in ui.text()


async def test_a_label_that_could_not_be_saved_says_so(nightly, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full_disk)
    async with drive(nightly) as ui:
        await ui.press("x", "1")
        assert "The label was not saved" in ui.notices() and "Saved" not in ui.text()
        assert len(tags(nightly, "adder")) == 2 and not ui.app.context.labels.made


async def test_the_same_key_again_judges_every_tag_and_one_undo_takes_it_back(nightly):
    async with drive(nightly) as ui:
        await ui.press("a", "a")
        assert "Saved: confirm 3 tags · adder" in ui.text()
        assert tags(nightly, "adder") == {"one_shot": ([5], "human"), "false_claim": ([6], "human")}
        await ui.press("x", "x")
        assert tags(nightly, "adder") == {}
        await ui.press("r", "u", "u")
        assert "Undone: confirm 3 tags · adder" in ui.text()
        assert tags(nightly, "adder") == {"one_shot": ([5], "rule"), "false_claim": ([6], "rule")}


async def test_quick_keys_do_not_judge_a_tag_twice_before_the_screen_has_caught_up(nightly, monkeypatch):
    async with drive(nightly) as ui:
        monkeypatch.setattr(ui.app.grid, "store_changed", lambda: None)
        await ui.press("x", "1", "x", "1", "x")
        assert tags(nightly, "adder") == {}
        await ui.press("x")
        assert "There is no tag here to reject" in ui.text()


async def test_a_rejected_tag_comes_back_only_when_it_is_chosen(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "x", "3", "a", "a")
        assert list(tags(nightly, "adder")) == ["one_shot"]
        await ui.press("a")
        assert "rejected" in ui.line("1 False claim")
        await ui.press("1")
        assert tags(nightly, "adder")["false_claim"] == ([6], "human")


async def test_a_key_meant_for_a_trial_that_is_still_loading_labels_no_other(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter")
        with Store(nightly).writing():
            ui.app.screen.action_next_unreviewed()
            await ui.pilot.press("x")
            await ui.sees(lambda: "Nothing was labelled" in ui.text())
        await ui.settle()
        assert "cleanup" in ui.lines()[0] and not ui.app.context.labels.made


async def test_the_preview_shows_a_label_made_in_the_trial(nightly):
    async with drive(nightly) as ui:
        await ui.press("enter", "x", "x", "q")
        assert "untagged" in ui.line("✗ adder ") and "Did not check" not in ui.text()
        await ui.press("enter")
        assert "its tags were rejected" in ui.line(" found ")
        await ui.press("q", "u", "enter")
        assert "False claim" in ui.line(" found ")
