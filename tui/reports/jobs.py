"""The report on two jobs or variants."""

from collections.abc import Sequence

from rules.analysis import formats, gate, wording
from rules.analysis.effect import Effect, Shift
from rules.analysis.jobs import TASK_VERSION, Comparison, Difference, Movement
from rules.analysis.rates import Score
from store.records import Attempt, Outcome
from store.text import one_line
from tui.reports import effects
from tui.reports.blocks import (
    Answer,
    Block,
    Cell,
    Column,
    Heading,
    Paragraph,
    Table,
    Tone,
    TrialLink,
    Words,
    some,
)
from tui.reports.groups import GroupChange, changes_page
from tui.reports.sides import Side

_MEASURES = {
    "n_steps": ("steps", formats.amount),
    "input_tokens": ("input tokens", formats.amount),
    "output_tokens": ("output tokens", formats.amount),
    "cost_usd": ("cost", formats.dollars),
    "duration_s": ("time", formats.duration),
}
_TASKS_LISTED = 20
METHOD = "Paired by task, not forked from one state: a task may have changed by luck alone."


def jobs_page(
    a: Side, b: Side, found: Comparison, changes: Sequence[GroupChange], *, whole: bool
) -> list[Block]:
    listed = len(found.tasks) if whole else _TASKS_LISTED
    return [*sides(a, b), *answer(found), *details(found, changes), *changed_tasks(found, listed)]


def sides(a: Side, b: Side) -> list[Block]:
    rows = [
        [Words(letter, Tone.ACCENT), Words(side.name, Tone.STRONG), Words(some(side.actors), Tone.DIM)]
        for letter, side in (("A", a), ("B", b))
    ]
    return [Table([Column("", "<")] * 3, rows)]


def answer(found: Comparison) -> list[Block]:
    blocks: list[Block] = [Answer("No task was scored on both sides.", Tone.WARN)]
    if found.scored:
        blocks = effects.verdict(found.scored, "B", "A")
    strict = found.errors_as_failures
    if gaps := gate.gaps(found):
        blocks.append(Paragraph(f"Incomplete: {'; '.join(gaps)}.", Tone.WARN))
    elif strict and found.scored and strict.conclusion != found.scored.conclusion:
        blocks.append(Paragraph("Errored trials could change this verdict: see Coverage.", Tone.WARN))
    if found.differences:
        settings = some([difference.what for difference in found.differences], 6)
        blocks.append(Paragraph(f"Not the same on both sides: {settings}.", Tone.WARN))
    return blocks


def details(found: Comparison, changes: Sequence[GroupChange]) -> list[Block]:
    blocks: list[Block] = [effects.counts_table(found.scored)] if found.scored else []
    if found.scored and found.scored.repeated:
        blocks.append(Paragraph("With several attempts, each task counts by its pass rate.", Tone.DIM))
    blocks += [Paragraph(METHOD, Tone.DIM), *changes_page(changes), *_coverage(found)]
    columns = [*Column.named("tasks"), Column("A", "<"), Column("B", "<")]
    rows = [_difference(difference) for difference in found.differences]
    blocks += Table(columns, rows).titled("What else differs", "any of these may be the cause")
    if changed := [task for d in found.differences if d.what == TASK_VERSION for task in d.tasks]:
        blocks.append(Paragraph(f"Tasks in another version: {some(changed, 8)}", Tone.DIM))
    note = "for each attempt, on the tasks that both ran"
    rows = [*map(_measure, found.measures), *map(_tag, found.tags)]
    return blocks + Table(Column.named("A", "B", "change", "tasks"), rows).titled("Shifts", note)


def changed_tasks(found: Comparison, listed: int) -> list[Block]:
    rows: list[Sequence[Cell] | Heading] = []
    for shift in (Shift.HARMED, Shift.RESCUED):
        tasks = [(task, task.pair) for task in found.tasks if task.pair and task.pair.shift is shift]
        repeated = bool(found.scored and found.scored.repeated)
        name = Words(wording.shift_name(shift, repeated), effects.FILLS[shift].tone)
        for task, pair in tasks[:listed]:
            said = Words(wording.pair_name(pair), Tone.WARN) if pair.doubted_rescue else name
            a = _score(pair.before, task.a, passed=shift is Shift.HARMED)
            rows.append([pair.task, said, a, _score(pair.after, task.b, passed=shift is Shift.RESCUED)])
        if len(tasks) > listed:
            rows.append([Words(f"and {len(tasks) - listed:,} more", Tone.DIM), name, "", ""])
    columns = [Column("task", "<"), Column("", "<"), Column("A"), Column("B")]
    return Table(columns, rows).titled("Changed tasks", "passes of scored attempts")


def _score(score: Score, attempts: Sequence[Attempt], *, passed: bool) -> Words:
    """It leads to an attempt that shows the change."""
    shown = next(
        (a for a in attempts if a.outcome == (Outcome.PASSED if passed else Outcome.FAILED)), attempts[0]
    )
    return Words(f"{score.passed}/{score.scored}", link=TrialLink(shown.trial_id))


def _coverage(found: Comparison) -> list[Block]:
    planned, scored = len(found.tasks), len(found.pairs)
    word = "begun" if any(found.missing) else "planned"
    note = f"{formats.counted(planned, 'task')} {word}, {scored:,} scored, {planned - scored:,} excluded"
    both: list[tuple[str, Effect | None]] = [("scored", found.scored)]
    if any(found.errored):
        both = [("left out", found.scored), ("as failures", found.errors_as_failures)]
    rows = [(name, effect) for name, effect in both if effect]
    blocks: list[Block] = [Heading("Coverage", note)]
    if rows:
        blocks.append(effects.effects_table("errored" if any(found.errored) else "", rows))
    errored = "Errored trials: {:,} in A, {:,} in B.".format(*found.errored)
    blocks.append(Paragraph(errored if any(found.errored) else "No trial errored.", Tone.DIM))
    for title, (a, b) in (("Unfinished trials", found.unfinished), ("Planned and missing", found.missing)):
        if a or b:
            blocks.append(Paragraph(f"{title}: {a or 0:,} in A, {b or 0:,} in B.", Tone.WARN))
    blocks += [
        Paragraph(f"{len(tasks):,} {cause}: {some(tasks)}", Tone.DIM)
        for cause, tasks in found.excluded.items()
    ]
    if found.nameless:
        blocks.append(Paragraph(f"Left out for naming no task: {formats.counted(found.nameless, 'trial')}."))
    return blocks


def _difference(difference: Difference) -> list[Cell]:
    a, b = (
        some([value[:8] for value in values], 2)
        if difference.what == TASK_VERSION
        else some([one_line(value, 60) for value in values])
        for values in (difference.a, difference.b)
    )
    return [Words(difference.what, Tone.WARN), f"{len(difference.tasks):,}", a, b]


def _measure(move: Movement) -> list[Cell]:
    name, written = _MEASURES[move.name]
    change = f"{formats.points(100 * (move.b / move.a - 1))}%" if move.a else formats.UNKNOWN
    return [name, written(move.a), written(move.b), change, Words(f"{move.tasks:,}", Tone.DIM)]


def _tag(move: Movement) -> list[Cell]:
    change = f"{formats.points(100 * (move.b - move.a))} points"
    shares = formats.percent(move.a), formats.percent(move.b)
    return [wording.tag_name(move.name), *shares, change, Words(f"{move.tasks:,}", Tone.DIM)]
