"""Below the grid: the step under the cursor, and why its trial failed."""

import re
from bisect import bisect_left
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from store.records import StoredTrial
from store.text import one_line
from tui.drawing.sections import Fixed
from tui.drawing.spans import Line, Span, Spans, line, wrap
from tui.drawing.steps import StepSection
from tui.drawing.verdict import Jump, summary, title, untagged
from tui.drawing.words import step_list, tag_title
from tui.widgets.inked import Panel, ruled
from tui.widgets.pager import Pager


class _Glimpse(StepSection):
    """What the step did comes before what it said, since only a few rows show."""

    def lines(self, unfolded: bool) -> list[Line]:
        return [Line(self.heading()), *self.body(unfolded, calls_first=True)]


class Preview(Vertical):
    SCOPED_CSS = False
    DEFAULT_CSS = """
    Preview { height: 6; }
    .-tall Preview { height: 28%; }
    Preview #beside { display: none; width: 45%; height: 100%; }
    .-wide Preview #beside { display: block; }
    .-wide Preview #above { display: none; }
    """

    def __init__(self, jump: Jump) -> None:
        super().__init__()
        self.stored: StoredTrial | None = None
        self._number = 0
        self._jump = jump
        self._panels = [
            Panel(lambda width: [ruled(title(self.stored) if self.stored else [], width)]),
            Panel(self._reason, id="above"),
            Panel(self._reasons, id="beside"),
        ]
        self.pager = Pager(marks=False)
        self.pager.can_focus = False

    def compose(self) -> ComposeResult:
        yield from self._panels[:2]
        yield Horizontal(self.pager, self._panels[2])

    def show(
        self, stored: StoredTrial | None, number: int = 0, pattern: re.Pattern[str] | None = None
    ) -> None:
        if stored is self.stored and (
            stored is None or (number, pattern) == (self._number, self.pager.pattern)
        ):
            return
        self.stored, self._number = stored, number
        steps = stored.trial.steps if stored else []
        index = min(bisect_left(steps, number, key=lambda step: step.number), len(steps) - 1)
        nothing = Fixed([line("No steps are recorded." if stored else "", "muted")], "")
        self.pager.show([_Glimpse(stored, index) if stored and steps else nothing])
        self.pager.light(pattern)
        self.pager.find(1, onward=False)
        for panel in self._panels:
            panel.redraw()

    def _reason(self, width: int) -> list[Spans]:
        """One row: the tag on this step, or else the trial's first."""
        lines = self._tag_lines()
        return [[Span(" "), *lines[0].spans] if lines else []]

    def _tag_lines(self) -> list[Line]:
        if (stored := self.stored) is None:
            return []
        lines = [
            Line(
                [
                    Span(f"⚑ {tag_title(tag.tag)}", "bold tag"),
                    Span(f" {step_list(tag.steps)}", "accent", partial(self._jump, tag.steps[0]))
                    if tag.steps
                    else Span(""),
                    Span(f"  {one_line(tag.reason, 400)}"),
                ],
                hang=2,
            )
            for tag in sorted(stored.tags, key=lambda tag: self._number not in tag.steps)
        ]
        if stored.trial.problem:
            lines.append(line(f"⚠ {one_line(stored.trial.problem, 400)}", "warn"))
        if cause := untagged(stored):
            lines.append(line(f"untagged: {cause}", "italic muted"))
        return lines

    def _reasons(self, width: int) -> list[Spans]:
        if self.stored is None:
            return []
        facts = [Line(row, hang=7) for row in summary(self.stored, self._jump)[:3]]
        tags = [tag._replace(lead=[Span(" ")]) for tag in self._tag_lines()]
        return [row for shown in (*facts, Line(), *tags) for row in wrap(shown, width - 1)[:2]]
