"""A pair, with what the router made of each step at which it was asked."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rules.analysis.router.episodes import Episode
from rules.analysis.router.model import NOTE, Router, Scores
from tui.drawing.spans import Span, Spans
from tui.reports.blocks import Cell, Column, Table, Tone, Words
from tui.reports.decisions import PROBABILITIES, drivers, figure, ruling
from tui.reports.terminal import Row, table_rows
from tui.screens.compare.columns import AlignedTrials
from tui.screens.compare.pair import PairScreen
from tui.screens.compare.tasks import TaskRows
from tui.screens.compare.widgets import spans_of

_TITLES = ("step", *Scores._fields)


class _Asked(NamedTuple):
    row: int
    """Of the pair."""
    step: int
    note: dict[str, Any]


class RouterPairScreen(PairScreen):
    def __init__(self, rows: TaskRows, policy: str, router: Router, episodes: Mapping[int, Episode]) -> None:
        """`episodes` go by the id of their untouched run."""
        super().__init__(rows, "untouched", policy)
        self._router, self._episodes = router, episodes

    def _read(self, left_id: int, right_id: int) -> AlignedTrials:
        """A live run has its decisions already. For a look-up they are added, at the candidate steps."""
        both = super()._read(left_id, right_id)
        steps = both.right.trial.steps
        if not any(NOTE in step.notes for step in steps):
            steps = both.left.trial.steps
            for number, features, *_ in self._episodes[left_id].candidates:
                step = steps[number - 1]
                steps[number - 1] = replace(step, notes=step.notes | {NOTE: self._router.judge(features)})
        return both

    def _show(self, both: AlignedTrials) -> None:
        """Opens at the step after which the router refreshed, or else at the first where it was asked."""
        super()._show(both)
        if found := _decisions(both):
            self._go((_taken(found) or found[0]).row)

    def _head_rows(self, width: int) -> list[Spans]:
        head = super()._head_rows(width)
        if not self.both or not (found := _decisions(self.both)):
            return head
        room = 6 if self.has_class("-tall") else 3
        reached = sum(asked.row <= self.row for asked in found)
        start = max(min(reached - 1 - room // 2, len(found) - room), 0)
        for most in (2, 1, 0):
            lines = _table(found, most)
            if max(len("".join(run.text for run in line).rstrip()) for line in lines) < width:
                break
        shown = [lines[0], *lines[1 + start : 1 + start + room]]
        return [*head, *([Span(" "), *spans_of(line)] for line in shown)]


def _decisions(both: AlignedTrials) -> list[_Asked]:
    return [
        _Asked(row, step.number, step.notes[NOTE])
        for row, aligned in enumerate(both.alignment.rows)
        for side, at in zip((both.left, both.right), aligned.sides, strict=True)
        if at is not None and NOTE in (step := side.trial.steps[at]).notes
    ]


def _taken(found: list[_Asked]) -> _Asked | None:
    """There is one refresh at most. Later candidates show what CIR would say if it had not come yet."""
    return next((asked for asked in found if asked.note.get("refresh")), None)


def _table(found: list[_Asked], most: int) -> list[Row]:
    """The titles, then a line for each decision, with `most` features for each probability."""
    targets, taken = PROBABILITIES if most else (), _taken(found)

    def cells(asked: _Asked) -> list[Cell]:
        note = asked.note
        said = "would refresh" if note.get("refresh") and asked is not taken else ruling(note)
        return [
            str(asked.step),
            *(figure(name, note) for name in Scores._fields),
            Words(said, Tone.ACCENT if asked is taken else Tone.DIM),
            *(Words(drivers(target, note, most), Tone.DIM) for target in targets),
        ]

    titles = [*map(Column, _TITLES), Column("CIR", "<"), *(Column(f"drove {t}", "<") for t in targets)]
    return [lines[0] for lines in table_rows(Table(titles, [*map(cells, found)]), 1000, one_line_each=True)]
