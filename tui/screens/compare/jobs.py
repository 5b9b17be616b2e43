"""Two jobs or variants: the verdict, and the tasks with the changed ones first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rules.analysis.jobs import Comparison, compare_attempts
from store.queries import scores
from store.records import Attempt
from tui.reports import effects
from tui.reports import jobs as page
from tui.reports.blocks import Block
from tui.reports.groups import group_changes
from tui.reports.sides import Side
from tui.screens.compare.pair import PairScreen
from tui.screens.compare.result import ResultScreen
from tui.screens.compare.tasks import PairEntry, TaskRows, task_entry


class Compared(NamedTuple):
    a: Side
    b: Side
    found: Comparison
    entries: list[PairEntry]
    report: list[Block]


class JobsScreen(ResultScreen[Compared, TaskRows]):
    def __init__(self, a: Side, b: Side, belongs: Callable[[Attempt, Side], bool] | None = None) -> None:
        """`belongs` narrows each side to some of its attempts."""
        super().__init__(TaskRows("A", "B", "tags"))
        self._sides = (a, b)
        self._belongs = belongs

    def read(self) -> Compared:
        a, b = self._sides
        missing = scores.missing(self.store, a.arms), scores.missing(self.store, b.arms)
        found = compare_attempts(self._attempts(a), self._attempts(b), missing)
        repeated = bool(found.scored and found.scored.repeated)
        entries = [task_entry(task, repeated) for task in found.tasks]
        return Compared(a, b, found, entries, page.details(found, group_changes(self.store, found)))

    def _attempts(self, side: Side) -> list[Attempt]:
        attempts = scores.attempts(self.store, side.arms)
        return [attempt for attempt in attempts if not self._belongs or self._belongs(attempt, side)]

    def head(self, result: Compared) -> Sequence[Block]:
        scored = result.found.scored
        return [
            *page.sides(result.a, result.b),
            *page.answer(result.found),
            *(effects.glance(scored) if scored else ()),
        ]

    def fill(self, result: Compared) -> None:
        self.rows.take(result.entries)
        self.report.take(result.report)

    def on_rows_chosen(self) -> None:
        if self.result:
            self.push(PairScreen(self.rows, f"A {self.result.a.name}", f"B {self.result.b.name}"))

    def action_swap(self) -> None:
        self._sides = (self._sides[1], self._sides[0])
        self.load(self.read, self.show)
