"""Long text. The view is anchored to a line, so nothing outside it is ever wrapped or measured."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from textual.events import Click, MouseScrollDown, MouseScrollUp
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from tui.drawing.sections import Fixed, Section
from tui.drawing.spans import Line, Span, draw, marked, wrap
from tui.keys import KEYS
from tui.widgets.inked import Inked


class Place(NamedTuple):
    section: int = 0
    line: int = 0
    row: int = 0


class Pager(Inked, can_focus=True):
    """Shows sections. The current one bears a mark, and is the one that unfolds or is copied."""

    BINDINGS = KEYS["Moving"] + KEYS["Text"]
    DEFAULT_CSS = "Pager { width: 1fr; height: 1fr; }"

    @dataclass
    class Moved(Message):
        """The reader scrolled or clicked into another section."""

        pager: "Pager"

    @dataclass
    class Chosen(Message):
        pager: "Pager"

    def __init__(self, *, marks: bool = True, as_list: bool = False, id: str | None = None) -> None:
        """`as_list` makes j and k go by section. Without `marks`, the current section looks like the rest."""
        super().__init__(id=id)
        self.sections: Sequence[Section] = ()
        self.current = 0
        self.pattern: re.Pattern[str] | None = None
        self._marks, self._as_list = marks, as_list
        self._top = Place()
        self._unfolded: set[int] = set()
        self._lines: dict[int, Sequence[Line]] = {}
        self._wrapped: dict[tuple[int, int], list[Strip]] = {}
        self._frame: list[Strip] = []
        self._width = 78
        self._drawn_for: object = None
        self._view: list[Place] | None = None

    def show(self, sections: Sequence[Section], *, keep_place: bool = False) -> None:
        self.sections = sections
        self._lines.clear()
        if not keep_place or max(self._top.section, self.current) >= len(sections):
            self._top, self.current, self._unfolded = Place(), 0, set()
        self._changed()
        if self.has_focus:
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "fold" or not all(isinstance(section, Fixed) for section in self.sections)

    def go_to(self, section: int) -> None:
        """Make a section current, and scroll to it unless all of it is in view."""
        if 0 <= section < len(self.sections):
            view = self._places()
            self.current = section
            whole = view and view[0] <= Place(section) and self._end_of(section) <= view[-1]
            self._start_at(self._top if whole else Place(section))

    def light(self, pattern: re.Pattern[str] | None) -> None:
        self.pattern = pattern
        self._changed()

    def find(self, way: int, *, onward: bool = True) -> bool:
        """Scroll to a match in the current section, unfolding it if need be. `onward` skips those in view."""
        if self.pattern is None or not self.sections or not self.pattern.search(self.text()):
            return False
        search, section, view = self.pattern.search, self.current, self._places()
        shown = sum(len(self.pattern.findall(_plain(line))) for line in self._lines_of(section))
        if section not in self._unfolded and shown < len(self.pattern.findall(self.text())):
            self.action_fold()
        lines = self._lines_of(section)
        seen = [place.line for place in view if place.section == section] if onward else []
        order = (
            range(seen[-1] + 1 if seen else 0, len(lines))
            if way > 0
            else range(seen[0] if seen else len(lines))[::-1]
        )
        found = next((n for n in order if search(_plain(lines[n]))), None)
        if found is not None:
            row = next((n for n, strip in enumerate(self._rows(section, found)) if search(strip.text)), 0)
            if Place(section, found, row) not in self._places():
                self._start_at(self._moved(Place(section, found, row), -min(3, self.size.height // 3)))
        return found is not None

    def next_match(self, way: int) -> bool:
        """Go to the next match that is out of view or in another section, round the end if need be."""
        if self.find(way):
            return True
        for distance in range(1, len(self.sections) + 1):
            section = (self.current + way * distance) % len(self.sections)
            if self.pattern and self.pattern.search(self.sections[section].text()):
                self._enter(section)
                self.go_to(section)
                self.find(way, onward=False)
                return True
        return False

    def text(self) -> str:
        return self.sections[self.current].text() if self.sections else ""

    def _changed(self) -> None:
        self._wrapped.clear()
        self._start_at(self._top)

    def _start_at(self, top: Place) -> None:
        self._top, self._view = top, None
        self.refresh()

    def _lines_of(self, section: int) -> Sequence[Line]:
        if section not in self._lines:
            self._lines[section] = self.sections[section].lines(section in self._unfolded)
        return self._lines[section]

    def _rows(self, section: int, number: int) -> list[Strip]:
        if (section, number) not in self._wrapped:
            line, width = self._lines_of(section)[number], self._width
            if self.pattern:
                line = line._replace(spans=marked(line.spans, self.pattern))
            self._wrapped[section, number] = [
                draw(row, width, self.palette, line.ground) for row in wrap(line, width)
            ]
        return self._wrapped[section, number]

    def _end_of(self, section: int) -> Place:
        line = len(self._lines_of(section)) - 1
        return Place(section, line, len(self._rows(section, line)) - 1)

    def _walk(self, place: Place, way: int) -> Iterator[Place]:
        """Every row from this one to the end, or to the start."""
        section, line, row = place
        while True:
            yield Place(section, line, row)
            if 0 <= row + way < len(self._rows(section, line)):
                row += way
            elif 0 <= line + way < len(self._lines_of(section)):
                line += way
                row = 0 if way > 0 else len(self._rows(section, line)) - 1
            elif 0 <= section + way < len(self.sections):
                section, line, row = Place(section + 1) if way > 0 else self._end_of(section - 1)
            else:
                return

    def _moved(self, place: Place, by: int) -> Place:
        return list(islice(self._walk(place, 1 if by > 0 else -1), abs(by) + 1))[-1]

    def _places(self) -> list[Place]:
        """The rows in view. The view stays full where the text is long enough."""
        if self._drawn_for != (now := (self.size, self.palette)) or len(self._wrapped) > 5000:
            self._drawn_for, self._view = now, None
            self._width = max(self.size.width - 2, 1) if self.size.width else self._width
            self._wrapped.clear()
        height = self.size.height
        if not self.sections or not height:
            return []
        if self._view is None:
            section = self._top.section
            line = min(self._top.line, len(self._lines_of(section)) - 1)
            top = Place(section, line, min(self._top.row, len(self._rows(section, line)) - 1))
            last = self._moved(top, height - 1)
            self._view = list(islice(self._walk(last, -1), height))[::-1]
        return self._view

    def _thumb(self, view: list[Place]) -> range:
        def share(place: Place, past: int) -> float:
            inside = (place.line + past) / len(self._lines_of(place.section))
            return (place.section + inside) / len(self.sections)

        start, end = int(share(view[0], 0) * len(view)), round(share(view[-1], 1) * len(view))
        return range(0) if (start, end) == (0, len(view)) else range(start, max(end, start + 1))

    def render_lines(self, crop: Region) -> list[Strip]:
        view, palette = self._places(), self.palette
        thumb = self._thumb(view) if view else range(0)
        space, bar, mark = (
            draw([span], 1, palette)
            for span in (Span(" "), Span("▐", "faint"), Span("▎", "accent" if self.has_focus else "faint"))
        )
        self._frame = [
            Strip.join(
                [
                    mark if self._marks and section == self.current else space,
                    self._rows(section, line)[row],
                    bar if y in thumb else space,
                ]
            )
            for y, (section, line, row) in enumerate(view)
        ]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._frame[y] if y < len(self._frame) else Strip([], 0)

    def _enter(self, section: int) -> None:
        if section != self.current and 0 <= section < len(self.sections):
            self.current = section
            self.post_message(self.Moved(self))
            self.refresh()

    def scroll_by(self, rows: int) -> None:
        """Scroll, and let the current section follow the view. At either end only the mark moves."""
        if not (before := self._places()):
            return
        self._start_at(self._moved(before[0], rows))
        view = self._places()
        if view == before:
            self._enter(self.current + (1 if rows > 0 else -1))
        elif Place(self.current) < view[0] and rows > 0:
            self._enter(max(view[0].section, self.current))
        elif rows < 0 and (Place(self.current) > view[-1] or self.current == before[0].section):
            self._enter(view[0].section)

    def action_move(self, by: int) -> None:
        view = self._places()
        if (
            self._as_list
            and view
            and (self._end_of(self.current) <= view[-1] if by > 0 else Place(self.current) >= view[0])
        ):
            self._enter(self.current + by)
            self.go_to(self.current)
        else:
            self.scroll_by(by)

    def action_page(self, by: float) -> None:
        self.scroll_by(int(by * max(self.size.height - 2, 2)))

    def action_edge(self, way: int) -> None:
        if self.sections:
            last = len(self.sections) - 1
            self._start_at(self._end_of(last) if way > 0 else Place())
            self._enter(last if way > 0 else 0)

    def action_fold(self) -> None:
        self._unfolded ^= {self.current}
        self._lines.pop(self.current, None)
        if self.current not in self._unfolded:
            self._top = min(self._top, Place(self.current))
        self._changed()

    def action_choose(self) -> None:
        self.post_message(self.Chosen(self))

    def on_click(self, event: Click) -> None:
        if (at := event.get_content_offset(self)) and at.y < len(view := self._places()):
            self._enter(view[at.y].section)
            if event.chain == 2:
                self.action_choose()

    def on_mouse_scroll_down(self, event: MouseScrollDown) -> None:
        event.stop()
        self.scroll_by(3)

    def on_mouse_scroll_up(self, event: MouseScrollUp) -> None:
        event.stop()
        self.scroll_by(-3)


def _plain(line: Line) -> str:
    return "".join(span.text for span in line.spans)
