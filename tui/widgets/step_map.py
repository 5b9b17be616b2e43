"""A trial's row as a map, with the context that each step used drawn beneath it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import accumulate

from rules.analysis.formats import short_amount
from store.records import StoredTrial, cells_of
from tui.drawing.cells import Scale, strip
from tui.drawing.spans import Span, Spans
from tui.widgets.base import Panel

_BARS = "▁▂▃▄▅▆▇"
_LEFT, _RIGHT = 7, 17


def _latest(before: int, count: int) -> int:
    """A step with no count of its own keeps that of the last step that had one."""
    return count or before


class StepMap(Panel):
    """Steps are counted from 0. A click on one calls `jump` with it."""

    def __init__(self, jump: Callable[[int], object]) -> None:
        super().__init__(self._draw)
        self.cursor = 0
        self.tagged: Sequence[int] = ()
        self.found: Collection[int] = ()
        self._jump = jump
        self._cells = ""
        self._numbers: list[int] = []
        self._tokens: list[int] = []
        self._window: int | None = None
        self._first: int | None = None

    def show(self, stored: StoredTrial) -> None:
        steps = stored.trial.steps
        numbers = {number for tag in stored.tags for number in tag.steps}
        numbers |= {suspect.step for suspect in stored.suspects[:1]}
        self.tagged = [index for index, step in enumerate(steps) if step.number in numbers]
        self._numbers = [step.number for step in steps]
        self._cells = cells_of(stored.trial, stored.review)
        counts = [max(step.input_tokens or 0, 0) for step in steps]
        self._tokens = list(accumulate(counts, _latest))
        self._window = stored.review.context_window
        self.redraw()

    def point_at(self, step: int) -> None:
        self.cursor = step
        self.redraw()

    def zoom(self) -> None:
        self._first = 0 if self._first is None else None
        self.redraw()

    def _draw(self, width: int) -> list[Spans]:
        if not self._cells:
            return [[Span(" steps ", "muted"), Span("none recorded", "muted")]]
        room = max(width - _LEFT - _RIGHT, 4)
        if self._first is not None and not self._first <= self.cursor < self._first + room:
            self._first = max(self.cursor - room // 2, 0)
        size = Scale.fitted(len(self._cells), room).size
        scale = Scale(
            len(self._cells), min(room, len(self._cells) * size), size, self._first if size == 1 else None
        )
        slots = scale.slots()
        *cells, rest = strip(self._cells, scale, cursor=self.cursor, tagged=self.tagged, found=self.found)
        cells = [
            cell._replace(click=partial(self._jump, slot[0])) for cell, slot in zip(cells, slots, strict=True)
        ]
        number = self._numbers[min(self.cursor, len(self._numbers) - 1)]
        place = Span(f"  {number:,} of {self._numbers[-1]:,}", "muted")
        rows: list[Spans] = [[Span(" steps ", "muted"), *cells, rest, place]]
        return [*rows, self._chart(slots, scale)] if any(self._tokens) else rows

    def _chart(self, slots: list[range], scale: Scale) -> Spans:
        """Bars are scaled to the run's own peak, and turn yellow past half of the window."""
        peak, window = max(self._tokens), self._window
        bars = []
        for slot in slots:
            used = max(self._tokens[slot.start : slot.stop])
            ink = "accent" if self.cursor in slot else "warn" if window and used * 2 > window else "faint"
            bars.append(Span((_BARS[used * 6 // peak] if used else " ") * scale.size, ink))
        now = short_amount(self._tokens[self.cursor]) if self._tokens[self.cursor] else "-"
        figure = f"  {now} of {short_amount(window)}" if window else f"  {now}, peak {short_amount(peak)}"
        return [
            Span(" input ", "muted"),
            *bars,
            Span(" " * (scale.width - len(slots) * scale.size) + figure, "muted"),
        ]
