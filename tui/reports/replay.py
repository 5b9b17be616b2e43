"""A replay in words, and its chart of tests against steps."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rules.analysis.formats import counted
from rules.analysis.replay import statuses
from store.records import Faithfulness, Grade, Replay, Step, StoredTrial
from store.text import one_line
from tui.reports.blocks import Block, Card, Code, Fact, Paragraph, Tone, Words

MARKS = {"passed": Words("▇", Tone.GOOD), "failed": Words("·", Tone.BAD), "error": Words("·", Tone.BAD)}
UNKNOWN = Words("?", Tone.DIM)
LEGEND = "▇ passes  · fails  ? not known"
TONES = {
    Faithfulness.FAITHFUL: Tone.GOOD,
    Faithfulness.DIVERGED: Tone.BAD,
    Faithfulness.UNCONFIRMED: Tone.WARN,
}
_MEANINGS = {
    Faithfulness.FAITHFUL: "it ends on the recorded test results",
    Faithfulness.DIVERGED: "it does not end on the recorded test results",
    Faithfulness.UNCONFIRMED: "the record has no test results to compare",
}
_CHART_TESTS, _CHART_WIDTH, _NAME_WIDTH, _SKIPPED_SHOWN = 30, 60, 36, 10


class Row(NamedTuple):
    name: str
    marks: list[Words]
    """One for each of the steps asked for."""
    note: str


def chart_rows(replay: Replay, steps: Sequence[Step]) -> list[Row]:
    """The whole task, then its tests: those that broke, those that never passed, and the rest."""
    grades = replay.grades
    numbers = [grade.step for grade in grades]
    standing = [bisect_right(numbers, step.parent or step.number) - 1 for step in steps]

    def row(name: str, results: list[str | None]) -> Row:
        marks = [MARKS.get(result or "", UNKNOWN) for result in results]
        note = "" if replay.last_only else _history(numbers, results)
        return Row(name, [marks[n] if n >= 0 else UNKNOWN for n in standing], note)

    found = [statuses(grade.tests) for grade in grades]
    names = dict.fromkeys(name for each in reversed(found) for name in each)
    tests = [row(name.rpartition("::")[2], [each.get(name) for each in found]) for name in names]
    tests.sort(key=lambda test: ("broke" not in test.note, "never" not in test.note))
    return [row("the task", [_result(grade) for grade in grades]), *tests]


def _result(grade: Grade) -> str | None:
    return None if grade.reward is None else "passed" if grade.passed else "failed"


def _history(steps: list[int], results: list[str | None]) -> str:
    known = [
        (step, result == "passed") for step, result in zip(steps, results, strict=True) if result in MARKS
    ]
    turns = [next(run) for _, run in groupby(known, key=lambda pair: pair[1])]
    if not any(passed for _, passed in turns):
        return "never passed" if turns else ""
    words = [
        f"{'passed' if passed else 'broke'} at {step}" if step else "passed from the start"
        for step, passed in turns[not turns[0][1] :]
    ]
    return ", ".join(words if len(words) <= 3 else [words[0], "…", words[-1]])


def findings_of(replay: Replay) -> Iterator[str]:
    """What it measured, in a few words each."""
    last = replay.grades[-1]
    if replay.broke_at is not None:
        yield f"passed, then broke at step {replay.broke_at}"
    elif replay.passed_from is not None:
        yield f"passed from step {replay.passed_from}" if replay.passed_from else "passed from the start"
    elif last.reward is None:
        yield str(last.problem)
    elif last.passed:
        yield "passes at the end"
    else:
        passing = sum(test.status == "passed" for test in last.tests)
        never = not replay.last_only and not any(grade.passed for grade in replay.grades)
        yield "never passed" if never else "fails at the end"
        if last.tests:
            yield f"{passing} of {counted(len(last.tests), 'test')} at the end"
    if replay.no_return_at is not None:
        yield f"point of no return at step {replay.no_return_at}"
    elif replay.with_solution and not last.passed:
        if last.solvable:
            yield "the reference solution could still save it"
        elif not replay.grades[0].solvable:
            yield "no reference solution passes this task"


def facts_of(replay: Replay, recorded: float | None) -> Iterator[tuple[str, str]]:
    where = f"{replay.backend}, {'with' if replay.network else 'no'} network"
    yield "Replay", f"{replay.status}: {_MEANINGS[replay.status]} ({where})"
    if replay.other_task:
        yield "Task", "another version than the trial ran on (its checksum differs)"
    yield "Found", ", ".join(findings_of(replay))
    if (reward := replay.grades[-1].reward) not in (None, recorded):
        doubt = ", too doubtful for rates to use" * (replay.regraded is None)
        yield "Regraded", f"reward {reward:g}{doubt}"
    if replay.wasted_steps:
        tokens = "" if replay.wasted_tokens is None else f"{replay.wasted_tokens:,} tokens"
        seconds = "" if replay.wasted_s is None else f"{replay.wasted_s:,.0f} s"
        spent = filter(None, [counted(replay.wasted_steps, "step"), tokens, seconds])
        yield "Wasted", f"{', '.join(spent)} after it passed for good"
    if replay.difference:
        yield "Differs", f"first at step {replay.difference.step}: {replay.difference.text}"
    for note in replay.skipped[:_SKIPPED_SHOWN]:
        yield "Left out", f"step {note.step}: {note.text}"
    if more := replay.skipped[_SKIPPED_SHOWN:]:
        yield "Left out", counted(len(more), "more call")
    if unsteady := [str(grade.step) for grade in replay.grades if not grade.steady]:
        yield "Unsteady", f"gradings of one state disagreed after step {', '.join(unsteady)}"
    for problem in dict.fromkeys(grade.problem for grade in replay.grades[:-1] if grade.problem):
        yield "Ungraded", problem


def replay_card(stored: StoredTrial) -> Iterator[Card]:
    if not (replay := stored.replay):
        return
    blocks: list[Block] = [Fact(text, label) for label, text in facts_of(replay, stored.trial.reward)]
    if not replay.last_only:
        blocks.append(
            Code(_chart(replay, [step for step in stored.trial.steps if step.parent is None]), whole=True)
        )
    yield Card(Words("Tests at every step", TONES[replay.status], bold=True), blocks)


def _chart(replay: Replay, steps: list[Step]) -> str:
    """A long trial has a column for every few steps, which shows the last of them."""
    each = -(-len(steps) // _CHART_WIDTH) or 1
    shown = steps[::-each][::-1]
    rows = chart_rows(replay, shown)
    names = [one_line(row.name, _NAME_WIDTH) for row in rows[: _CHART_TESTS + 1]]
    width, wide = max(map(len, names)), max(1, min(3, _CHART_WIDTH // max(len(shown), 1)))
    ruler = ""
    for n, step in enumerate(shown):
        if len(ruler) <= n * wide and (wide == 3 or n == 0 or (step.number if each == 1 else n) % 5 == 0):
            ruler = f"{ruler:<{n * wide}}{step.number} "
    lines = [f"{'after step':<{max(width, 10)}}  {ruler}".rstrip()]
    for name, row in zip(names, rows, strict=False):
        marks = "".join(mark.text * wide for mark in row.marks)
        lines.append(f"{name:<{max(width, 10)}}  {marks}  {row.note}".rstrip())
    if more := len(rows) - len(names):
        lines.append(f"and {counted(more, 'more test')}, in the view verdict_tests")
    return "\n".join([*lines, LEGEND])


def regrade_notice(regraded: int, changed: int) -> Paragraph:
    return Paragraph(
        f"Regraded: {counted(regraded, 'trial')} counted by a replay's reward, {changed} with another "
        "than was recorded. Findings and groups still follow the recorded rewards.",
        Tone.WARN,
    )
