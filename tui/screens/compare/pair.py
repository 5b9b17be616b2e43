"""Two trajectories side by side, stepping together."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from rules.analysis.alignment import Likeness, align
from store.queries.trials import load_trial
from tui.drawing.calls import learn_languages
from tui.drawing.spans import Span, Spans, spread
from tui.keys import KEYS
from tui.screens.base import ReviewScreen
from tui.screens.compare.columns import AlignedTrials, RowSection, headers, workspace_sections
from tui.screens.compare.tasks import PairEntry, TaskRows
from tui.widgets.base import Panel
from tui.widgets.pager import Pager


class PairScreen(ReviewScreen):
    BINDINGS = KEYS["Pair"]

    def __init__(self, tasks: TaskRows, *names: str) -> None:
        """Opens at the list's cursor, which then follows each step to another entry."""
        super().__init__()
        self.both: AlignedTrials | None = None
        self.row = 0
        self._tasks, self._entries, self._at, self._names = tasks, tasks.entries, tasks.cursor, names
        self._attempts = [0, 0]
        self._files = False
        self._title = Panel(self._title_row, ground="panel")
        self._head = Panel(self._head_rows)
        self._pager = Pager()

    @property
    def _entry(self) -> PairEntry:
        return self._entries[self._at]

    def body(self) -> ComposeResult:
        yield from (self._title, self._head, self._pager)

    def on_mount(self) -> None:
        self._pager.focus()
        self._open()

    def _open(self) -> None:
        self.both = None
        self.abandon("load")
        sides = (self._entry.left, self._entry.right)
        if all(sides):
            left, right = (side[n].trial_id for side, n in zip(sides, self._attempts, strict=True))
            self.load(partial(self._read, left, right), self._show)
        self._draw()

    def _read(self, left_id: int, right_id: int) -> AlignedTrials:
        left, right = load_trial(self.store, left_id), load_trial(self.store, right_id)
        learn_languages(left.trial)
        learn_languages(right.trial)
        found = align(left, right, self.context.background.settings())
        if found.fault is None:
            # A batch's fault belongs to no fork: only its step tells of it.
            shown = ((n, row.sides[1]) for n, row in enumerate(found.rows))
            faults = (n for n, at in shown if at is not None and "fault" in right.trial.steps[at].notes)
            found = replace(found, fault=next(faults, None))
        return AlignedTrials(left, right, found)

    def _show(self, both: AlignedTrials) -> None:
        self.both = both
        self.row = both.alignment.parting
        self._draw()
        if not self._files:
            # A visit to the first difference brings it into view beside the fork.
            self._pager.go_to(both.alignment.first_difference or self.row)
            self._pager.go_to(self.row)

    def _draw(self) -> None:
        both, width = self.both, self.size.width - 2
        self.abandon("files")
        if not both:
            self._pager.show([])
        elif self._files:
            self.load(partial(workspace_sections, both, self.row), self._pager.show, "files")
        else:
            self._pager.show([RowSection(both, n, width) for n in range(len(both.alignment.rows))])
            self._pager.go_to(self.row)
        self._title.redraw()
        self._head.redraw()
        self.refresh_bindings()

    def on_resize(self) -> None:
        self._draw()

    def _title_row(self, width: int) -> list[Spans]:
        entry, both = self._entry, self.both
        same = (
            [Span("  no step differs", "muted")] if both and both.alignment.first_difference is None else []
        )
        left = [Span(" "), *entry.verdict(), Span(f"  {entry.task}", "bold"), *same]
        place = " · ".join(filter(None, [entry.setting, f"{self._at + 1:,} of {len(self._entries):,}"]))
        return [spread(left, [Span(f" {place} ", "muted")], width)]

    def _head_rows(self, width: int) -> list[Spans]:
        sides = (self._entry.left, self._entry.right)
        if not self.both:
            ran = int(not sides[0])
            alone = f"Only {self._names[ran]} ran this task. {ran + 1} opens its trial."
            said = "Reading…" if all(sides) else alone
            return [[Span(f" {said}", "muted")], [], [], []]
        attempts = [
            f"attempt {n + 1} of {len(side)} · " * (len(side) > 1)
            for side, n in zip(sides, self._attempts, strict=True)
        ]
        return headers(self.both, self._names, attempts, self.row, width - 2)

    def _go(self, row: int) -> None:
        if self.both and 0 <= row < len(self.both.alignment.rows):
            self.row = row
            if self._files:
                self._draw()
            else:
                self._pager.go_to(row)
                self._head.redraw()

    def on_pager_moved(self) -> None:
        if not self._files:
            self.row = self._pager.current
            self._head.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "attempt":
            return len(self._entry.left) > 1 or len(self._entry.right) > 1
        return action != "choose"

    def action_step(self, by: int) -> None:
        self._go(self.row + by)

    def action_step_edge(self, way: int) -> None:
        if self.both:
            self._go(len(self.both.alignment.rows) - 1 if way > 0 else 0)

    def action_landmark(self, way: int) -> None:
        if not self.both:
            return
        found = self.both.alignment
        unlike = [row.likeness in (Likeness.DIFFERENT, Likeness.OTHER_RESULT) for row in found.rows]
        stops = {n for n, differs in enumerate(unlike) if differs and not (n and unlike[n - 1])}
        stops |= {at for at in (found.fault, found.fork, found.first_difference) if at is not None}
        if ahead := [at for at in sorted(stops)[::way] if (at - self.row) * way > 0]:
            self._go(ahead[0])
        else:
            self.say(f"No {'later' if way > 0 else 'earlier'} difference.")

    def action_cycle_view(self) -> None:
        self._files = not self._files
        self._draw()

    def action_attempt(self, side: int) -> None:
        if attempts := (self._entry.left, self._entry.right)[side]:
            self._attempts[side] = (self._attempts[side] + 1) % len(attempts)
            self._open()

    def action_open(self, side: int) -> None:
        if attempts := (self._entry.left, self._entry.right)[side]:
            step = self.both.numbers(self.row)[side] if self.both else None
            self.open("trial", attempts[self._attempts[side]].trial_id, step)

    def action_neighbour(self, way: int) -> None:
        if 0 <= self._at + way < len(self._entries):
            self._at, self._attempts = self._at + way, [0, 0]
            self._tasks.move_to(self._at)
            self._open()
