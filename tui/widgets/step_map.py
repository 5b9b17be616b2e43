"""A trial's row as a map, with each step's context, time, money and replayed verdicts drawn beneath it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import accumulate

from rules.analysis.formats import dollars, duration, short_amount, time_shares
from store.records import Replay, Spent, StoredTrial, cells_of
from tui.drawing.cells import Scale, strip, under_strip
from tui.drawing.replay import verdict_rows
from tui.drawing.spans import Span, Spans
from tui.reports.replay import Row, chart_rows
from tui.widgets.base import Panel

_BARS = "▁▂▃▄▅▆▇"
_LEFT, _RIGHT = 7, 17
_ROOMY = 32
"""A screen of fewer rows has none to spare for the cost, which each step's heading gives too."""
_TIME_INKS = {"commands": "execute", "waits": "execute", "idle": "discover"}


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
        self._times: list[Spent] = []
        self._seconds: list[float] = []
        self._costs: list[float] = []
        self._shares = ""
        self._replay: Replay | None = None
        self._verdicts: list[Row] = []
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
        self._times = [stored.review.times.get(step.number) or Spent() for step in steps]
        self._seconds = [spent.seconds for spent in self._times]
        self._costs = [max(step.cost_usd or 0, 0) for step in steps]
        self._shares = time_shares(Spent.sum(self._times))
        self._window = stored.review.context_window
        self._replay = replay = stored.replay
        self._verdicts = chart_rows(replay, steps) if replay else []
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
        if any(self._tokens):
            rows.append(self._input_row(slots, scale))
        if any(self._seconds):
            rows.append(self._time_row(slots, scale, width))
        if any(self._costs) and self.app.size.height >= _ROOMY:
            costs = [sum(self._costs[slot.start : slot.stop]) for slot in slots]
            figure = dollars(self._costs[self.cursor] or None)
            rows.append(self._chart("cost", costs, ["faint"] * len(slots), figure, scale))
        if self._replay:
            most = max(self.app.size.height // 5 - 2, 2)
            rows += verdict_rows(self._replay, self._verdicts, scale, most)
        return rows

    def _input_row(self, slots: list[range], scale: Scale) -> Spans:
        """Bars turn yellow past half of the window."""
        peak, window = max(self._tokens), self._window
        used = [max(self._tokens[slot.start : slot.stop]) for slot in slots]
        inks = ["warn" if window and tokens * 2 > window else "faint" for tokens in used]
        now = short_amount(self._tokens[self.cursor]) if self._tokens[self.cursor] else "-"
        figure = f"{now} of {short_amount(window)}" if window else f"{now}, peak {short_amount(peak)}"
        return self._chart("input", used, inks, figure, scale)

    def _time_row(self, slots: list[range], scale: Scale, width: int) -> Spans:
        """Only a tall bar takes the colour of what its time went to. The run's shares follow if they fit."""
        seconds = [sum(self._seconds[slot.start : slot.stop]) for slot in slots]
        tall = max(seconds) / 6
        inks = [
            _TIME_INKS.get(Spent.sum(self._times[slot.start : slot.stop]).largest_part, "faint")
            if own >= tall
            else "faint"
            for slot, own in zip(slots, seconds, strict=True)
        ]
        now = self._times[self.cursor]
        figure = f"{duration(now.parts[now.largest_part])} {now.largest_part}" if now.seconds else "-"
        if len(longer := f"{figure:{_RIGHT}}run: {self._shares}") <= width - _LEFT - scale.width - 2:
            figure = longer
        return self._chart("time", seconds, inks, figure, scale)

    def _chart(
        self, title: str, values: Sequence[float], inks: list[str], figure: str, scale: Scale
    ) -> Spans:
        """A bar for each slot, scaled to the highest."""
        peak = max(values)
        bars = [
            Span(_BARS[int(value / peak * 6)] if value else " ", "accent" if self.cursor in slot else ink)
            for slot, value, ink in zip(scale.slots(), values, inks, strict=True)
        ]
        return [*under_strip(title, bars, scale), Span(figure, "muted")]
