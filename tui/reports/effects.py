"""The blocks that show one paired effect, or a table of them."""

from collections.abc import Iterable, Sequence
from math import ceil

from rules.analysis import formats, wording
from rules.analysis.effect import Conclusion, Effect, Shift, conclude
from rules.analysis.resampling import Estimate
from tui.reports.blocks import (
    Answer,
    Bar,
    Block,
    Cell,
    Column,
    Heading,
    Paragraph,
    Plot,
    Range,
    Table,
    Tone,
    Words,
    count,
)

TONES = {Conclusion.BETTER: Tone.GOOD, Conclusion.WORSE: Tone.BAD, Conclusion.NOT_ENOUGH_EVIDENCE: Tone.PLAIN}
_INTERVAL = Column("95% interval")
FILLS = {
    Shift.RESCUED: Words("▲", Tone.GOOD),
    Shift.HARMED: Words("▼", Tone.BAD),
    Shift.BOTH_PASSED: Words("■", Tone.DIM),
    Shift.TIED: Words("=", Tone.WARN),
    Shift.BOTH_FAILED: Words("·", Tone.DIM),
}


def verdict(effect: Effect, treated: str, baseline: str) -> list[Block]:
    rates = f"{formats.percent(effect.before)} → {formats.percent(effect.after)}"
    caveat = wording.caveat(effect)
    return [
        Answer(wording.headline(effect, treated, baseline), TONES[effect.conclusion]),
        Paragraph(f"{rates}: {wording.figures(effect.estimate)}"),
        *([Paragraph(wording.doubts(effect), Tone.WARN)] if effect.undoubted else []),
        *([Paragraph(caveat, Tone.DIM)] if caveat else []),
    ]


def counts_table(effect: Effect) -> Table:
    rows: list[Sequence[Cell]] = []
    for shift, fill in FILLS.items():
        n = effect.counts[shift]
        if n or shift is not Shift.TIED:
            name = wording.shift_name(shift, effect.repeated)
            share = Words(formats.percent(n / effect.pairs), Tone.DIM)
            rows.append(
                [name, count(n, Tone.STRONG), share, Bar([(n, fill._replace(text="▆"))], effect.pairs)]
            )
    unit = "tasks" if effect.tasks == effect.pairs else "pairs"
    return Table([Column("", "<"), Column(unit), Column("share"), Plot()], rows)


def glance(effect: Effect) -> list[Block]:
    """The counts over their stacked bar, beside which is the interval."""
    shown = [shift for shift in FILLS if effect.counts[shift] or shift is not Shift.TIED]
    counts = [
        Words(f"{FILLS[s].text} {effect.counts[s]:,} {wording.shift_name(s, effect.repeated)}", FILLS[s].tone)
        for s in shown
    ]
    if effect.doubted_rescues:
        counts.insert(1, Words(f"({effect.doubted_rescues:,} doubted)", Tone.WARN))
    half = reach([effect.estimate])
    plots = [
        stacked(effect),
        Words(f"-{half}", Tone.DIM),
        estimate_cells(effect.estimate, half)[-1],
        Words(f"+{half}", Tone.DIM),
    ]
    return [
        Table([Column("", "<")] * len(counts), [counts]),
        Table([Plot(), Column(""), Plot(), Column("")], [plots]),
    ]


def stacked(effect: Effect) -> Bar:
    return Bar([(effect.counts[shift], fill) for shift, fill in FILLS.items()], effect.pairs)


def legend() -> Table:
    shifts = [shift for shift in FILLS if shift is not Shift.TIED]
    keys = [Words(f"{FILLS[shift].text} {wording.shift_name(shift)}", FILLS[shift].tone) for shift in shifts]
    return Table([Column("", "<")] * 5, [[*keys, Words("━●━ effect, 95% interval", Tone.DIM)]])


def reach(estimates: Iterable[Estimate]) -> int:
    """Half the length of an axis that holds them all, in points."""
    furthest = max((abs(end) for found in estimates for end in (found.low, found.high)), default=0)
    return 5 * max(1, ceil(furthest / 5))


def estimate_columns(half: int) -> list[Column | Plot]:
    return [Column("effect"), _INTERVAL, Column("p"), Plot(f"-{half}", f"+{half}")]


def estimate_cells(found: Estimate, half: int) -> list[Cell]:
    tone = TONES[conclude(found)] if found.changed else Tone.DIM
    return [
        Words(formats.points(found.points), tone),
        # With no task changed, the bootstrap's 0 to 0 would read as certainty.
        Words(wording.interval(found) if found.changed else "no change", Tone.DIM),
        Words(wording.p_value(found.p), tone),
        Range(found.low, found.points, found.high, (-half, half), tone),
    ]


def effects_table(title: str, rows: Sequence[tuple[str, Effect] | Heading]) -> Table:
    effects = [row[1] for row in rows if isinstance(row[1], Effect)]
    half = reach(effect.estimate for effect in effects)
    up, down = ("better", "worse") if any(effect.repeated for effect in effects) else ("rescued", "harmed")

    def cells(name: str, effect: Effect) -> list[Cell]:
        changes = count(effect.counts[Shift.RESCUED], Tone.GOOD), count(effect.counts[Shift.HARMED], Tone.BAD)
        name += f" ({effect.doubted_rescues:,} doubted)" * bool(effect.doubted_rescues)
        return [name, count(effect.pairs), *changes, stacked(effect), *estimate_cells(effect.estimate, half)]

    columns = [Column(title, "<"), *map(Column, ("n", up, down)), Plot("outcomes"), *estimate_columns(half)]
    return Table(columns, [row if isinstance(row, Heading) else cells(*row) for row in rows])


def brief(table: Table) -> Table:
    """A brief table leaves the interval to its plot, which makes room for the stacked bars."""
    return table.only([n for n, column in enumerate(table.columns) if column != _INTERVAL])
