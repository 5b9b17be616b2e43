"""Small widgets that draw spans."""

from collections.abc import Callable, Sequence

from textual.app import App
from textual.events import Click
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from tui.drawing.spans import Span, Spans, clip, draw, span_at, width_of
from tui.theme import Palette

MARGIN, THUMB = Span(" ", "on base"), Span("▐", "faint on base")


def ruled(spans: Spans, width: int) -> Spans:
    """A rule across the screen, with a title set in it."""
    title = [Span("─ ", "faint"), *spans, Span(" ")] if spans else []
    return [*title, Span("─" * (width - width_of(title)), "faint")]


class ThemedApp(App[None], inherit_bindings=False):
    palette: Palette


class Themed(Widget):
    """A widget that draws in the app's palette."""

    ALLOW_SELECT = False
    app: ThemedApp

    @property
    def palette(self) -> Palette:
        return self.app.palette

    def finish_lines(self, crop: Region) -> list[Strip]:
        """`render_lines`, in half of Textual's time where there is no border or padding to add.

        Textual copies each strip to pad and filter it, and so loses what the strip has cached. The palette
        has already given every cell its final colours, or none.
        """
        if self.styles.gutter.width or self.styles.gutter.height:
            return Widget.render_lines(self, crop)
        blank = self.palette.style("")
        return [self.render_line(y).crop_extend(crop.x, crop.right, blank) for y in crop.line_range]


class Panel(Themed):
    """A few rows, cut at the right edge. `redraw` asks `rows(width)` again. Spans can be clicked."""

    DEFAULT_CSS = "Panel { height: auto; }"

    def __init__(
        self, rows: Callable[[int], Sequence[Spans]], *, ground: str = "", id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self._make = rows
        self._ground = ground
        self._width = -1
        self._rows: Sequence[Spans] = []
        self._drawn: dict[int, tuple[object, Strip]] = {}

    def redraw(self) -> None:
        if self._width < 0:
            return
        before, self._rows = self._rows, self._make(self._width)
        if len(before) != len(self._rows) and self.styles.is_auto_height:
            self.refresh(layout=True)
        elif before != self._rows:
            self.refresh()

    def _rows_at(self, width: int) -> Sequence[Spans]:
        if width != self._width:
            self._width, self._rows = width, self._make(width)
        return self._rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows_at(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._rows_at(self.size.width)
        return self.finish_lines(crop)

    def render_line(self, y: int) -> Strip:
        row, width, palette = self._rows[y] if y < len(self._rows) else (), self._width, self.palette
        source = ([(span.text, span.ink) for span in row], width, palette)
        if y not in self._drawn or self._drawn[y][0] != source:
            self._drawn[y] = source, draw(clip(row, width), width, palette, self._ground)
        return self._drawn[y][1]

    def on_click(self, event: Click) -> None:
        at = event.get_content_offset(self)
        if at and at.y < len(self._rows) and (span := span_at(self._rows[at.y], at.x)) and span.click:
            span.click()
