import pytest

from rules.settings import Settings
from rules.windows import window_of
from tests.rules.trials import reply, reviewed, sh, tags, tool, trial, write


def rot(*calls, tokens=6000):
    steps = [reply("", call, input_tokens=tokens) for call in calls]
    return tags(*steps, "Done.", given_window=8000).get("context_rot")


def test_each_repeat_in_a_long_context_is_listed():
    assert rot(sh("cat a", "1"), sh("cat b", "2"), sh("cat a", "1"), sh("cat b", "2")) == [4, 5]
    assert rot(sh("make", "error"), sh("./a", "old"), sh("./a", "old")) == [4]
    assert rot(write(), write()) == [3]
    assert rot(sh("cat a", "1"), sh("pytest", "1 failed"), sh("cat a", "1")) == [4]
    assert rot(*[sh("make", "error"), sh("./a", "old")] * 3) == [5, 6, 7]


def test_half_of_the_window_is_not_yet_long():
    assert rot(sh("cat a"), sh("cat a"), tokens=4000) is None


def test_remarks_and_timings_do_not_hide_a_repeat():
    assert rot(tool("read", path="a", description="x"), tool("read", description="y", path="a")) == [3]
    assert rot(sh("pytest", "1 failed in 0.31s"), sh("pytest", "1 failed in 0.29s")) == [3]


@pytest.mark.parametrize(
    "calls",
    [
        [sh("pytest"), write(), sh("pytest")],
        [sh("cat a"), sh("python fix.py"), sh("cat a")],
        [sh("cat log"), sh("sleep 5"), sh("cat log")],
        [sh("sleep 9; cat log")] * 2,
        [sh("tail log")] * 2,
        [sh("curl localhost", "starting"), sh("curl localhost", "ready")],
        [sh("")] * 2,
        [tool("process", action="poll")] * 2,
        [tool("mark_task_complete")] * 2,
    ],
)
def test_polls_confirmations_and_reruns_after_a_change_are_no_repeats(calls):
    assert rot(*calls) is None


def test_a_summary_makes_the_context_short_again():
    steps = [reply("", sh("cat a"), input_tokens=tokens) for tokens in (6000, 900)]
    assert "context_rot" not in tags(*steps, given_window=8000)


def test_a_subagent_does_not_repeat_its_parent():
    steps = [reply("", sh("cat a"), input_tokens=6000, parent=parent) for parent in (None, 2)]
    assert "context_rot" not in tags(*steps, given_window=8000)


def test_it_is_not_judged_without_a_window_or_without_sizes():
    assert "window is unknown" in reviewed(sh("ls"), model="qwen3-8b").not_judged["context_rot"]
    assert "size of its input" in reviewed(sh("ls"), given_window=8000).not_judged["context_rot"]


TABLE = {"gpt-4o": 128_000}.get


def test_the_window_comes_from_the_run_then_the_user_then_the_table():
    settings = Settings(context_windows={"gpt-*": 30, "GPT-4o*": 20, "gpt-4o-mini": 10})
    assert window_of(trial(model="gpt-4o", context_window=1, given_window=2), settings) == 1
    assert window_of(trial(model="gpt-4o", given_window=2), settings) == 2
    assert window_of(trial(model="openai/gpt-4o-mini-2024-07-18"), settings) == 10
    assert window_of(trial(model="openai/gpt-4o"), settings) == 20
    assert window_of(trial(model="openai/gpt-4o-2024-08-06"), Settings(), TABLE) == 128_000
    assert window_of(trial(model="gpt-4o-tuned"), Settings(), TABLE) is None


def test_an_input_beyond_the_tables_window_disproves_it():
    assert window_of(trial(reply(input_tokens=300_000), model="gpt-4o"), Settings(), TABLE) is None
