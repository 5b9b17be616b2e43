"""Labelling every trial on show at once. One undo takes it all back."""

from collections.abc import Sequence
from functools import partial

from rules.analysis.formats import counted
from store.queries.grid import Row
from store.records import Label, Verdict
from tui.drawing.spans import Span
from tui.drawing.words import tag_title
from tui.screens.grid.listing import GridListing
from tui.screens.labelling import LabellingScreen
from tui.widgets.dialogs import Choice, Picker


def label_all(screen: LabellingScreen, listing: GridListing) -> None:
    rows, view = [entry for entry in listing.entries if isinstance(entry, Row)], listing.view
    bearers: dict[str, list[Row]] = {}
    for row in rows:
        for tag in row.tags:
            bearers.setdefault(tag.tag, []).append(row)

    def save(labels: Sequence[Label]) -> None:
        screen.context.labels.save(counted(len(labels), "trial"), *labels)

    def add(tag: str, note: str) -> None:
        def steps(row: Row) -> list[int]:
            before = [step for standing in row.tags if standing.tag == tag for step in standing.steps]
            return sorted({*before, *map(row.number, view.found(row))})

        save([Label(r.key, r.digest, Verdict.ADD, tag, steps=steps(r), note=note) for r in rows])

    def judge(verdict: Verdict, tag: str) -> None:
        save([Label(row.key, row.digest, verdict, tag) for row in bearers[tag]])

    every = counted(len(rows), "trial")
    choices = [Choice(partial(screen.choose_tag, f"Add a tag to {every}", add), [Span("Add a tag…")], every)]
    choices += [
        Choice(
            partial(judge, verdict, tag),
            [Span(f"{verdict.capitalize()} "), Span(tag_title(tag), "tag")],
            counted(len(bearers[tag]), "trial"),
        )
        for tag in sorted(bearers, key=lambda tag: -len(bearers[tag]))
        for verdict in (Verdict.CONFIRM, Verdict.REJECT)
    ]
    screen.app.ask(Picker("Label every trial on show", choices), lambda act: act())
