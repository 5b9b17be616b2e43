"""Tags, owners and exceptions, each with an example to open."""

from collections.abc import Callable, Sequence

from rules.analysis import formats, wording
from rules.analysis.effect import grouped
from store.queries.summary import Ranked, Totals
from store.text import one_line
from tui.reports.blocks import (
    Bar,
    Block,
    Cell,
    Column,
    Paragraph,
    Plot,
    Table,
    Tone,
    TrialLink,
    Words,
    count,
)

_CAUSES_LISTED = 5


def failures_page(found: Totals) -> list[Block]:
    return [
        *_ranking("Tags", "a trial can have several", found.tags, wording.tag_name),
        *_ranking("Likely owner", "of each failed or errored trial", found.owners, str),
        *_causes("Errored", found.errors),
        *_causes("Untagged", found.untagged),
        *_causes("Not judged", _by_cause(found.not_judged)),
        *_causes("Unreadable, wholly or in part", found.unreadable),
    ]


def brief_failures(found: Totals) -> list[Block]:
    """A line on the owners, and one on files that could not be read."""
    owners = ", ".join(f"{ranked.name} {ranked.trials:,}" for ranked in found.owners)
    blocks: list[Block] = [Paragraph(f"Likely owner: {owners}")] if owners else []
    if unreadable := sum(ranked.trials for ranked in found.unreadable):
        blocks.append(Paragraph(f"Unreadable, wholly or in part: {formats.counted(unreadable, 'trial')}"))
    return blocks


def _example(ranked: Ranked) -> Words:
    step = "" if ranked.step is None else f" --step {ranked.step}"
    return Words(f"runner show {ranked.example}{step}", Tone.DIM, link=TrialLink(ranked.example, ranked.step))


def _ranking(title: str, note: str, ranking: Sequence[Ranked], name: Callable[[str], str]) -> list[Block]:
    fill = Words("▆", Tone.ACCENT)
    rows: list[list[Cell]] = [
        [name(r.name), count(r.trials), Bar([(r.trials, fill)], ranking[0].trials), _example(r)]
        for r in ranking
    ]
    return Table([*Column.named("trials"), Plot(), Column("example", "<")], rows).titled(title, note)


def _by_cause(not_judged: Sequence[Ranked]) -> list[Ranked]:
    """One cause usually stops several rules on the same trials."""
    merged = []
    for (cause, *_), same in grouped(
        not_judged, lambda r: (r.name.partition(": ")[2], r.trials, r.example)
    ).items():
        tags = ", ".join(wording.tag_name(ranked.name.partition(": ")[0]) for ranked in same)
        merged.append(same[0]._replace(name=f"{tags}: {cause}"))
    return merged


def _causes(title: str, causes: Sequence[Ranked]) -> list[Block]:
    rows: list[list[Cell]] = [
        [count(c.trials), one_line(c.name), _example(c)] for c in causes[:_CAUSES_LISTED]
    ]
    if rest := causes[_CAUSES_LISTED:]:
        said = f"with {formats.counted(len(rest), 'other cause')}, listed by --format json"
        rows.append([count(sum(cause.trials for cause in rest)), Words(said, Tone.DIM), ""])
    return Table([Column(""), Column("", "<"), Column("", "<")], rows).titled(title)
