"""A screen with a report's table to choose from, and more on the cursor's row below it."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from store.db.selection import Selection
from tui.drawing.spans import Span, Spans, line
from tui.reports.blocks import Block, Table
from tui.reports.terminal import Row, table_rows
from tui.screens.base import ReviewScreen, badge
from tui.screens.compare.widgets import TableRows, panel_rows, plain
from tui.widgets.base import Panel

_WIDEST = 150
"""Further apart, a name and its figures no longer read as one row."""


class TableScreen[Result](ReviewScreen):
    DEFAULT_CSS = """
    TableScreen #detail { height: 8; border-top: solid $foreground 20%; }
    TableScreen.-tall #detail { height: 13; }
    """
    name_shown = ""
    nothing = ""
    """What to say when the table has no rows."""

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.selection = selection
        self.result: Result | None = None
        self.rows = TableRows()
        self.rows.notice = [line(" Reading…", "muted")]
        self._panels = (
            Panel(self._draw_title, ground="panel"),
            Panel(lambda width: [[Span(" "), *self.rows.titles(width)] if self.rows.length else []]),
            Panel(lambda width: panel_rows(self._detail(), width, airy=False), id="detail"),
        )

    def read(self) -> Result:
        """Runs in a worker, as `table` does."""
        raise NotImplementedError

    def table(self, result: Result, width: int) -> Table:
        raise NotImplementedError

    def remark(self, result: Result) -> str:
        raise NotImplementedError

    def detail(self, result: Result, index: int) -> Sequence[Block]:
        raise NotImplementedError

    @property
    def drawn_width(self) -> int:
        return min(self.app.size.width - 3, _WIDEST)

    def body(self) -> ComposeResult:
        title, titles, detail = self._panels
        yield from (title, titles, self.rows, detail)

    def on_screen_resume(self) -> None:
        self.store_changed()

    def store_changed(self) -> None:
        if self.is_active:
            self.reload(lambda: self._drawn(self.read()), self._take)

    def on_resize(self) -> None:
        if self.result is not None:
            self.reload(partial(self._drawn, self.result), self._take, "draw")

    def _drawn(self, result: Result) -> tuple[Result, Table, list[list[Row]]]:
        table = self.table(result, self.drawn_width)
        return result, table, table_rows(table, self.drawn_width)

    def _take(self, drawn: tuple[Result, Table, list[list[Row]]]) -> None:
        self.result, table, lines = drawn
        self.rows.notice = [line(f" {self.nothing}", "muted")]
        self.rows.take(table, lines)
        for panel in self._panels:
            panel.redraw()

    def _draw_title(self, width: int) -> list[Spans]:
        remark = "" if self.result is None else self.remark(self.result)
        return [[badge(self.name_shown), Span(f"  {remark}")]]

    def _detail(self) -> Sequence[Block]:
        return self.detail(self.result, self.rows.cursor) if self.result and self.rows.length else []

    def on_rows_moved(self) -> None:
        self._panels[-1].redraw()

    def selected_text(self) -> str:
        return plain([self.rows.table, *self._detail()]) if self.rows.length else ""
