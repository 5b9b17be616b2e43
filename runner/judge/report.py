"""`runner ask`: what it would cost, and what the model answered."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from rules.analysis.formats import counted, dollars
from runner.judge.asking import USUAL_REPLY, AskResult
from runner.reports.printable import Printable
from store.text import one_line
from tui.reports.blocks import Block, Column, Paragraph, Table, Tone

_COLUMNS = ("tag", "trial_id", "name", "answer", "steps", "evidence", "reason")
_USAGE = ("requests", "reused", "shortened", "input_tokens", "output_tokens", "cost_usd")
_WORDS = {True: "yes", False: "no", None: "dropped"}
_SHOWN = 20


def estimate_report(result: AskResult) -> Printable:
    usage = {name: getattr(result, name) for name in _USAGE}
    notes = [f"No trial was sent. The estimate allows {USUAL_REPLY} tokens a reply; thinking takes more."]
    line = Paragraph(f"It would take {_used(result, 'about ')}")
    return Printable(lambda: [line], lambda: usage, lambda: (_USAGE, [[*usage.values()]]), notes)


def answers_report(result: AskResult) -> Printable:
    rows = [
        (each.tag, a.trial_id, each.trial, _WORDS[a.found], a.steps, a.evidence, a.reason)
        for each in result.answers
        for a in [each.answer]
    ]

    def page() -> Iterator[Block]:
        columns = [Column("trial", "<"), Column("step"), Column("quote", "<")]
        for tag in dict.fromkeys(row[0] for row in rows):
            counts = Counter(row[3] for row in rows if row[0] == tag)
            yield Paragraph(
                f"{tag}: {', '.join(f'{counts[w]:,} {w}' for w in _WORDS.values())}.", Tone.STRONG
            )
            found = [r for r in rows if (r[0], r[3]) == (tag, "yes")]
            if found:
                shown = [[one_line(r[2], 40), str(r[4][0]), one_line(r[5], 70)] for r in found[:_SHOWN]]
                yield Table(columns, shown)
        yield Paragraph(f"It took {_used(result)}", Tone.DIM)

    dropped = [f"dropped: {row[0]} on {one_line(row[2])}: {row[6]}" for row in rows if row[3] == "dropped"]
    more = ["`runner sql 'from answers'` lists all the answers."] * (len(rows) > _SHOWN)
    return Printable(
        page,
        lambda: asdict(result) | {"answers": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]},
        lambda: (_COLUMNS, rows),
        dropped[:_SHOWN] + more,
    )


def _used(result: AskResult, about: str = "") -> str:
    cost = (
        "an unknown price (--price gives it)" if result.cost_usd is None else about + dollars(result.cost_usd)
    )
    return (
        f"{counted(result.requests, 'request')}, {about}{result.input_tokens:,} tokens in and "
        f"{result.output_tokens:,} out, at {cost}. Runs shortened: {result.shortened:,}. "
        f"Answers already kept: {result.reused:,}."
    )
