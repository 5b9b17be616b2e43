"""A window on a long text. It is anchored to a line, so nothing outside it is ever wrapped or measured."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tui.drawing.sections import Section
from tui.drawing.spans import Line, Spans, marked, wrap

_MOST_KEPT = 5000


class Position(NamedTuple):
    section: int = 0
    line: int = 0
    row: int = 0


class Viewport:
    def __init__(self) -> None:
        self.sections: Sequence[Section] = ()
        self.pattern: re.Pattern[str] | None = None
        self.unfolded: set[int] = set()
        self.top = Position()
        self.width, self.height = 78, 0
        self._lines: dict[int, Sequence[Line]] = {}
        self._wrapped: dict[tuple[int, int], Sequence[Spans]] = {}
        self._view: list[Position] | None = None

    def take(self, sections: Sequence[Section]) -> None:
        self.sections = sections
        self._lines.clear()
        self._rewrap()

    def resize(self, width: int, height: int) -> None:
        if (width, height) != (self.width, self.height) or len(self._wrapped) > _MOST_KEPT:
            self.width, self.height = width, height
            self._rewrap()

    def light(self, pattern: re.Pattern[str] | None) -> None:
        self.pattern = pattern
        self._rewrap()

    def toggle_fold(self, section: int) -> None:
        self.unfolded ^= {section}
        self._lines.pop(section, None)
        if section not in self.unfolded:
            self.top = min(self.top, Position(section))
        self._rewrap()

    def start_at(self, top: Position) -> None:
        self.top, self._view = top, None

    def _rewrap(self) -> None:
        self._wrapped.clear()
        self._view = None

    def lines(self, section: int) -> Sequence[Line]:
        if section not in self._lines:
            self._lines[section] = self.sections[section].lines(section in self.unfolded)
        return self._lines[section]

    def rows(self, section: int, number: int) -> Sequence[Spans]:
        """The rows into which a line wraps."""
        if (section, number) not in self._wrapped:
            line = self.lines(section)[number]
            if self.pattern:
                line = line._replace(spans=marked(line.spans, self.pattern))
            self._wrapped[section, number] = wrap(line, self.width)
        return self._wrapped[section, number]

    def end_of(self, section: int) -> Position:
        line = len(self.lines(section)) - 1
        return Position(section, line, len(self.rows(section, line)) - 1)

    def _walk(self, place: Position, way: int) -> Iterator[Position]:
        """Every row from this one to the end, or to the start."""
        section, line, row = place
        while True:
            yield Position(section, line, row)
            if 0 <= row + way < len(self.rows(section, line)):
                row += way
            elif 0 <= line + way < len(self.lines(section)):
                line += way
                row = 0 if way > 0 else len(self.rows(section, line)) - 1
            elif 0 <= section + way < len(self.sections):
                section, line, row = Position(section + 1) if way > 0 else self.end_of(section - 1)
            else:
                return

    def moved(self, place: Position, by: int) -> Position:
        return list(islice(self._walk(place, 1 if by > 0 else -1), abs(by) + 1))[-1]

    def places(self) -> list[Position]:
        """The rows in view. The view stays full where the text is long enough."""
        if not self.sections or not self.height:
            return []
        if self._view is None:
            section = self.top.section
            line = min(self.top.line, len(self.lines(section)) - 1)
            top = Position(section, line, min(self.top.row, len(self.rows(section, line)) - 1))
            last = self.moved(top, self.height - 1)
            self._view = list(islice(self._walk(last, -1), self.height))[::-1]
        return self._view

    def thumb(self) -> range:
        """The rows that a scrollbar's thumb covers: none, if all is in view."""

        def share(place: Position, past: int) -> float:
            inside = (place.line + past) / len(self.lines(place.section))
            return (place.section + inside) / len(self.sections)

        if not (view := self.places()):
            return range(0)
        start, end = int(share(view[0], 0) * len(view)), round(share(view[-1], 1) * len(view))
        return range(0) if (start, end) == (0, len(view)) else range(start, max(end, start + 1))
