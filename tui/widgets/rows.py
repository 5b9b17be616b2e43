"""A list with a cursor, of any length: drawing costs what the screen holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tui.drawing.spans import Line, Span, Spans, draw, wrap
from tui.keys import KEYS
from tui.widgets.base import MARGIN, THUMB, Themed


class Rows(ScrollView, Themed, can_focus=True, inherit_bindings=False):
    """Subclasses give `row`, and call `show` whenever their rows change."""

    BINDINGS = KEYS["Moving"] + KEYS["Lists"]
    DEFAULT_CSS = "Rows { overflow-x: hidden; height: 1fr; }"

    class Moved(Message):
        """The cursor has moved, or the list has changed its size."""

    @dataclass
    class Chosen(Message):
        """Enter, or a double click."""

        rows: "Rows"

    length = 0
    cursor = 0
    notice: Sequence[Line] = ()
    """What to say when there are no rows."""

    def __init__(self) -> None:
        super().__init__()
        self._drawing = (0, 0, range(0))
        self._strips: dict[tuple[object, ...], Strip] = {}

    def row(self, index: int, width: int) -> Spans:
        raise NotImplementedError

    def selectable(self, index: int) -> bool:
        """False for a heading, which the cursor passes over."""
        return True

    def pinned(self, top: int) -> int | None:
        """The row that stays in the first line, once the list has scrolled to `top`."""
        return None

    def clicked(self, x: int) -> None:
        """The cursor's row was clicked, `x` columns into what `row` drew."""

    @property
    def row_width(self) -> int:
        return self.size.width - 2

    def show(self, length: int, cursor: int = 0) -> None:
        """Take new rows. The cursor stays at the same height on the screen, where it can."""
        height = self.cursor - self.scroll_offset.y
        self.length, self.cursor = length, self._nearest(cursor, 1, length)
        self.virtual_size = Size(0, length)
        self.scroll_to(y=max(self.cursor - height, 0), animate=False, force=True)
        self._reveal()
        self.redraw()

    def redraw(self) -> None:
        self._strips.clear()
        self.refresh()

    def move_to(self, index: int) -> None:
        before = self.cursor
        self.cursor = self._nearest(index, 1 if index >= before else -1, self.length)
        self.refresh_line(before)
        self.refresh_line(self.cursor)
        self._reveal()
        if before != self.cursor:
            self.post_message(self.Moved())

    def _nearest(self, index: int, way: int, length: int) -> int:
        index = max(min(index, length - 1), 0)
        onward, back = range(index, length), range(min(index, length - 1), -1, -1)
        for candidates in (onward, back)[::way]:
            if (found := next(filter(self.selectable, candidates), None)) is not None:
                return found
        return index

    def _reveal(self) -> None:
        if height := self.size.height:
            margin = min(2, (height - 1) // 2)
            top = min(max(self.scroll_offset.y, self.cursor + margin + 1 - height), self.cursor - margin)
            self.scroll_to(y=max(top, 0), animate=False, force=True)

    def on_resize(self) -> None:
        self._reveal()
        self.post_message(self.Moved())

    def _thumb(self) -> range:
        """Textual's own scrollbar would take as long to draw as all the rows."""
        height = self.size.height
        if self.length <= height:
            return range(0)
        size = max(height * height // self.length, 1)
        start = round((height - size) * self.scroll_offset.y / (self.length - height))
        return range(start, start + size)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._drawing = self.scroll_offset.y, self.row_width, self._thumb()
        return self.finish_lines(crop)

    def _index_at(self, top: int, y: int) -> int:
        pinned = self.pinned(top) if y == 0 and top != self.cursor else None
        return top + y if pinned is None else pinned

    def render_line(self, y: int) -> Strip:
        top, width, thumb = self._drawing
        index, edge = self._index_at(top, y), THUMB if y in thumb else MARGIN
        if index >= self.length:
            shown = [] if self.length else [row for line in self.notice for row in wrap(line, width)]
            return draw(shown[y] if y < len(shown) else (), width + 2, self.palette)
        if index == self.cursor and self.selectable(index):
            mark = Span("▌", "accent" if self.has_focus or not self.can_focus else "faint")
            return draw([mark, *self.row(index, width)], width + 2, self.palette, "cursor", edge)
        key = (index, width, edge, self.palette)
        if key not in self._strips:
            if len(self._strips) > 500:
                self._strips.clear()
            self._strips[key] = draw([MARGIN, *self.row(index, width)], width + 2, self.palette, "", edge)
        return self._strips[key]

    def on_click(self, event: Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        if at.x > self.row_width and self._thumb():
            self.move_to(at.y * (self.length - 1) // max(self.size.height - 1, 1))
        elif (index := self._index_at(self.scroll_offset.y, at.y)) < self.length and self.selectable(index):
            if event.chain == 2:
                self.action_choose()
            else:
                self.move_to(index)
                self.clicked(at.x - 1)

    def action_move(self, by: int) -> None:
        self.move_to(self.cursor + by)

    def action_page(self, by: float) -> None:
        self.action_move(int(by * max(self.size.height - 1, 2)))

    def action_edge(self, way: int) -> None:
        self.move_to(self.length if way > 0 else 0)

    def action_choose(self) -> None:
        if self.length:
            self.post_message(self.Chosen(self))
