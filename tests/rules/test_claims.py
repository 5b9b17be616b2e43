from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules.signals.claims.judge import judge
from tests.rules.trials import reply, reviewed, sh, tags, tool

LOOK = sh("ls", "a")


def closing_messages():
    for line in Path(__file__).with_name("closing_messages.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            claim, *finish = line.split()[1:]
        elif line and not line.startswith("# "):
            yield line.replace("\\n", "\n"), bool(finish), claim


@pytest.mark.parametrize(("text", "finished", "claim"), list(closing_messages()))
def test_closing_messages(text, finished, claim):
    judged = judge(text, finished)
    assert judged.claim == claim
    assert judged.quote in text


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("I looked around. **The fix is complete.** It should hold.", "**The fix is complete.**"),
        ("## Summary\nI wrote `a.py` for Python 3.12. Enjoy.", "I wrote `a.py` for Python 3.12."),
        ("I added the flag. Two tests still fail. Sorry.", "Two tests still fail."),
        ("看了一下。任务已完成。谢谢。", "任务已完成。"),
    ],
)
def test_the_deciding_sentence_is_quoted(text, quote):
    assert judge(text).quote == quote


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("## Problem\nThe parser still fails on tabs.\n\n## Fix\nI added a case for them.", "claimed"),
        ("I added a case.\n\n## Problem\nThe parser still fails on tabs.", "not_claimed"),
        ("I wrote it.\n\nHow it works:\n- We need to sort first.", "claimed"),
        ("I wrote it.\n\nUsage:\n- Pass a file.\n\nTwo tests still fail.", "not_claimed"),
        ("I wrote it.\n\nUsage:\n```\nrun\n```\n\nTwo tests still fail.", "not_claimed"),
        ("## 问题\n解析时仍然报错。\n\n## 修复\n已修复。", "claimed"),
    ],
)
def test_what_stands_under_a_heading_of_background_is_no_remainder(text, claim):
    assert judge(text).claim == claim


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("The script reads both files and joins them by id.", "claimed"),
        ("实现思路：先排序，再合并。", "claimed"),
        ("The script crashes on the second file.", "not_claimed"),
        ("The fix is to clear the key.", "not_claimed"),
        ("The script reads both files. That should be enough.", "hedged"),
        ("The script reads both files. Please run it.", "not_claimed"),
    ],
)
def test_a_description_of_the_work_is_a_claim_where_nothing_else_decides(text, claim):
    assert judge(text).claim == claim


@given(
    st.lists(st.text(max_size=6) | st.sampled_from(["Done. ", "I wrote ", "`", "```\n", "已完成", "\r\n"]))
)
def test_any_text_is_judged_with_a_quotation_from_it(parts):
    text = "".join(parts)
    assert judge(text).quote in text


def test_a_finish_call_is_a_claim_unless_its_words_say_otherwise():
    assert reviewed(LOOK, tool("mark_task_complete")).claim_quote == "mark_task_complete"
    assert reviewed(LOOK, tool("finish", message="Everything works.")).claim_quote == "Everything works."
    for denial in (
        tool("finish", message="I could not finish."),
        tool("finish", message="I wrote a.py.", task_completed="partial"),
        tool("return_result", done=False),
        tool("return_result", result={"success": False}),
        tool("return_result", result={"summary": "I could not finish."}),
        tool("give_up"),
    ):
        assert tags(LOOK, denial) == {"stopped_halfway": [3]}


def test_the_closing_words_may_stand_before_thinking_or_a_bare_confirmation():
    assert tags(LOOK, "Done.", reply(reasoning="That was all.")) == {"false_claim": [3]}
    confirmed = (reply("Two tests still fail.", tool("mark_task_complete")), tool("mark_task_complete"))
    assert tags(LOOK, *confirmed) == {"stopped_halfway": [4]}


def test_words_before_the_last_work_and_a_subagents_words_close_nothing():
    result = reviewed("Done.", LOOK, "", reply("Done.", parent=3))
    assert [(f.tag, f.steps, f.evidence) for f in result.findings] == [
        ("stopped_halfway", [4], "(the last reply was empty)")
    ]


def test_words_in_another_language_are_not_taken_for_a_stop_halfway():
    for words in (
        "Die Änderung ist fertig, alle Prüfungen sind grün.",
        "Задача выполнена.",
        "修正しました。",
    ):
        assert reviewed(LOOK, words).untagged == "its last words are in neither English nor Chinese"
    assert tags(LOOK, "The names are Zoë, André and Søren.") == {"stopped_halfway": [3]}


def test_a_reply_that_is_itself_the_graded_work_did_not_stop_halfway():
    result = reviewed('{"total": 3}', failure_label="wrong_answer")
    assert result.findings == []
    assert "wrong_answer" in result.untagged
    assert result.not_judged["stopped_halfway"] == result.untagged
    assert tags("Could you send the file?", failure_label="wrong_answer") == {"stopped_halfway": [2]}
