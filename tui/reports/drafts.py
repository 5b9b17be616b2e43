"""What a tag would find, before it is kept."""

from rules.analysis.formats import counted
from store.queries.own_tags import Draft
from store.text import one_line
from tui.reports.blocks import Answer, Block, Column, Paragraph, Table, Tone

_SHOWN = 15


def shares(draft: Draft) -> str:
    parts = [
        f"{hit:,} of {whole:,} {noun}" + (f" ({hit / whole:.0%})" if whole else "")
        for noun, (hit, whole) in (("failures", draft.failures), ("passes", draft.passes))
    ]
    return f"It finds {counted(len(draft.hits), 'trial')}: {' and '.join(parts)}."


def draft_page(draft: Draft) -> list[Block]:
    rows = [
        [one_line(name, 32), outcome, str(hit.steps[0]) if hit.steps else "", one_line(hit.evidence, 70)]
        for hit, name, outcome in draft.hits[:_SHOWN]
    ]
    columns = [Column("trial", "<"), Column("outcome", "<"), Column("step"), Column("evidence", "<")]
    more = Paragraph(f"… and {len(draft.hits) - _SHOWN:,} more; --format csv lists all.", Tone.DIM)
    return [
        Answer(shares(draft), Tone.STRONG),
        *Table(columns, rows).titled("Hits"),
        *[more] * (len(draft.hits) > _SHOWN),
    ]
