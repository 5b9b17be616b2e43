"""Long text, with keys to scroll, fold and search it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from textual.events import Click, MouseScrollDown, MouseScrollUp
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from tui.drawing.sections import Fixed, Section
from tui.drawing.spans import Span, draw, text_in
from tui.drawing.viewport import Position, Viewport
from tui.keys import KEYS
from tui.widgets.base import MARGIN, THUMB, Themed


class Pager(Themed, can_focus=True):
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

    def __init__(self, *, marks: bool = True, as_list: bool = False) -> None:
        """`as_list` makes j and k go by section. Without `marks`, the current section looks like the rest."""
        super().__init__()
        self.current = 0
        self._marks, self._as_list = marks, as_list
        self._port = Viewport()
        self._frame: list[Strip] = []
        self._blank = Strip([])
        self._strips: dict[tuple[object, ...], Strip] = {}

    @property
    def sections(self) -> Sequence[Section]:
        return self._port.sections

    @property
    def pattern(self) -> re.Pattern[str] | None:
        return self._port.pattern

    def show(self, sections: Sequence[Section], *, keep_place: bool = False) -> None:
        port = self._port
        if not keep_place or max(port.top.section, self.current) >= len(sections):
            port.top, port.unfolded, self.current = Position(), set(), 0
        port.take(sections)
        self.refresh()
        if self.has_focus:
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "fold" or not all(isinstance(section, Fixed) for section in self.sections)

    def go_to(self, section: int) -> None:
        """Make a section current, and scroll to it unless all of it is in view."""
        if 0 <= section < len(self.sections):
            view = self._places()
            self.current = section
            whole = view and view[0] <= Position(section) and self._port.end_of(section) <= view[-1]
            self._start_at(self._port.top if whole else Position(section))

    def light(self, pattern: re.Pattern[str] | None) -> None:
        self._port.light(pattern)
        self.refresh()

    def find(self, way: int, *, onward: bool = True) -> bool:
        """Scroll to a match in the current section, unfolding it if need be. `onward` skips those in view."""
        if self.pattern is None or not self.sections or not self.pattern.search(self.text()):
            return False
        search, section, view = self.pattern.search, self.current, self._places()
        shown = sum(len(self.pattern.findall(text_in(line.spans))) for line in self._port.lines(section))
        if section not in self._port.unfolded and shown < len(self.pattern.findall(self.text())):
            self.action_fold()
        lines = self._port.lines(section)
        seen = [place.line for place in view if place.section == section] if onward else []
        order = (
            range(seen[-1] + 1 if seen else 0, len(lines))
            if way > 0
            else range(seen[0] if seen else len(lines))[::-1]
        )
        found = next((n for n in order if search(text_in(lines[n].spans))), None)
        if found is not None:
            row = next(
                (n for n, spans in enumerate(self._port.rows(section, found)) if search(text_in(spans))), 0
            )
            if Position(section, found, row) not in self._places():
                self._start_at(
                    self._port.moved(Position(section, found, row), -min(3, self.size.height // 3))
                )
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

    def _start_at(self, top: Position) -> None:
        self._port.start_at(top)
        self.refresh()

    def _places(self) -> list[Position]:
        width, height = self.size
        self._port.resize(max(width - 2, 1) if width else self._port.width, height)
        return self._port.places()

    def render_lines(self, crop: Region) -> list[Strip]:
        view, port, palette = self._places(), self._port, self.palette
        thumb, before, width = port.thumb(), self._strips, port.width + 2
        mark = Span("▎", "accent on base" if self.has_focus else "faint on base")
        self._frame, self._strips = [], {}
        for y, (section, line, row) in enumerate(view):
            spans, ground = port.rows(section, line)[row], port.lines(section)[line].ground
            left = mark if self._marks and section == self.current else MARGIN
            right = THUMB if y in thumb else MARGIN
            # Most rows were in the last frame too.
            key = (*spans, left, right, ground, width, palette)
            if (strip := self._strips.get(key) or before.get(key)) is None:
                strip = draw([left, *spans], width, palette, ground, right)
            self._strips[key] = strip
            self._frame.append(strip)
        self._blank = draw((), width, palette)
        return self.finish_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._frame[y] if y < len(self._frame) else self._blank

    def _enter(self, section: int) -> None:
        if section != self.current and 0 <= section < len(self.sections):
            self.current = section
            self.post_message(self.Moved(self))
            self.refresh()

    def scroll_by(self, rows: int) -> None:
        """Scroll, and let the current section follow the view. At either end only the mark moves."""
        if not (before := self._places()):
            return
        self._start_at(self._port.moved(before[0], rows))
        view = self._places()
        if view == before:
            self._enter(self.current + (1 if rows > 0 else -1))
        elif Position(self.current) < view[0] and rows > 0:
            self._enter(max(view[0].section, self.current))
        elif rows < 0 and (Position(self.current) > view[-1] or self.current == before[0].section):
            self._enter(view[0].section)

    def action_move(self, by: int) -> None:
        view = self._places()
        if (
            self._as_list
            and view
            and (self._port.end_of(self.current) <= view[-1] if by > 0 else Position(self.current) >= view[0])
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
            self._start_at(self._port.end_of(last) if way > 0 else Position())
            self._enter(last if way > 0 else 0)

    def action_fold(self) -> None:
        self._port.toggle_fold(self.current)
        self.refresh()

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
