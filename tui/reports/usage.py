"""Where time, tokens and money went: for many trials as a page, and for one as a line."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple

from rules.analysis.formats import amount, counted, dollars, duration, percent, time_shares
from store.queries.usage import UsageRow, UsageTotals
from store.records import Review, Spent
from tui.reports.blocks import (
    Bar,
    Block,
    Cell,
    Column,
    Heading,
    Paragraph,
    Plot,
    Table,
    Tone,
    TrialLink,
    Words,
)

_PROGRAMS = 10
_TITLES = ("steps", "model", "commands", "tokens in", "out", "cost")
_MEASURES: dict[str, Callable[[UsageRow], float]] = {
    "cost": lambda row: row.cost_usd or 0,
    "time": lambda row: (row.model_s or 0) + (row.command_s or 0),
    "tokens": lambda row: (row.input_tokens or 0) + (row.output_tokens or 0),
    "steps": lambda row: row.steps or 0,
}


def usage_page(found: UsageTotals) -> list[Block]:
    """Rows go by cost where most of it is known by step, else by time, tokens or steps."""
    if not found.trials:
        return []
    by, size = next(
        (name, size)
        for name, size in _MEASURES.items()
        if name == "steps" or sum(map(size, found.by_kind)) > size(found.undivided)
    )
    kinds, programs = (sorted(rows, key=size, reverse=True) for rows in (found.by_kind, found.by_program))
    shown: list[Sequence[Cell] | Heading] = []
    whole = sum(map(size, kinds)) or 1

    def add(name: str | Words, row: UsageRow) -> None:
        shown.append([name, *_figures(row), Bar([(size(row), Words("█", Tone.DIM))], whole)])

    for title, rows in ("By kind of step", kinds), ("By program", programs):
        shown += [Heading(title)] * bool(rows)
        for row in rows[:_PROGRAMS]:
            add(row.name.replace("_", " ") if rows is kinds else row.name or Words("no call", Tone.DIM), row)
        if rest := rows[_PROGRAMS:]:
            add(Words(f"{len(rest):,} more", Tone.DIM), _together(rest))
    if _MEASURES["cost"](found.undivided) or _MEASURES["tokens"](found.undivided):
        shown += [Heading("Not recorded by step"), ["unknown", *_figures(found.undivided), ""]]
    spent = found.time
    time = f"{duration(spent.seconds)}: {time_shares(spent)}" if spent.seconds else "an unknown time"
    cost = f" They cost {'at least ' * bool(found.unpriced)}{dollars(found.cost_usd)}." * bool(found.cost_usd)
    return [
        Heading("Time, tokens and money", f"largest {by} first" if by != "steps" else ""),
        Paragraph(f"In {counted(found.trials, 'trial')}, the agents took {time}.{cost}"),
        *([Table([*Column.named(*_TITLES), Plot()], shown)] if shown else []),
        *([Paragraph(notes, Tone.DIM)] if (notes := " ".join(_notes(found))) else []),
        *_largest(found),
    ]


def time_line(review: Review) -> str:
    """As in `15m00s: model 61%, commands 39% · make 4m10s, pytest 1m02s`."""
    total = Spent.sum(review.times.values())
    if not total.seconds:
        return "unknown by step"
    ran = Counter[str]()
    for step, program in review.programs.items():
        if spent := review.times.get(step):
            ran[program] += round(1000 * (spent.command_s + spent.wait_s))
    slowest = [f"{name} {duration(ms / 1000)}" for name, ms in ran.most_common(3) if ms > 50 * total.seconds]
    return " · ".join(filter(None, [f"{duration(total.seconds)}: {time_shares(total)}", ", ".join(slowest)]))


def _largest(found: UsageTotals) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            Words(each.name, link=TrialLink(each.trial_id)),
            each.outcome,
            f"{each.steps:,}",
            duration(each.agent_s),
            amount(each.input_tokens),
            amount(each.output_tokens),
            dollars(each.cost_usd),
            Words(str(each.trial_id), Tone.DIM),
        ]
        for each in found.largest
    ]
    titles = ("steps", "time", "tokens in", "out", "cost", "trial")
    table = Table([Column("", "<", clip=True), Column("", "<"), *map(Column, titles)], rows)
    if not found.cost_usd:
        return table.titled("The longest trials")
    share = sum(each.cost_usd or 0 for each in found.largest) / found.cost_usd
    return table.titled("The costliest trials", f"{percent(share)} of the known cost")


def _figures(row: UsageRow) -> list[str]:
    steps = "" if row.steps is None else f"{row.steps:,}"
    times = duration(row.model_s), duration(row.command_s)
    return [steps, *times, amount(row.input_tokens), amount(row.output_tokens), dollars(row.cost_usd)]


def _together(rows: list[UsageRow]) -> UsageRow:
    _, *columns = zip(*map(astuple, rows), strict=True)
    known = ([value for value in column if value is not None] for column in columns)
    return UsageRow("", *(sum(values) if values else None for values in known))


def _notes(found: UsageTotals) -> Iterator[str]:
    if found.by_program:
        yield "A row holds the replies that made its calls, and the waits for them."
    if found.time.estimated:
        yield "~ Some replies are timed by their length."
    for missing, what in (found.untimed, "time"), (found.unpriced, "cost"):
        if missing:
            yield f"The {what} of {counted(missing, 'trial')} is unknown."
