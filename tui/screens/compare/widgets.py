"""Report blocks and lists of results, in the reviewer's inks."""

from collections.abc import Callable, Sequence
from functools import cache

from tui.drawing.sections import Fixed
from tui.drawing.spans import Line, Span, Spans
from tui.reports.blocks import Block, Heading, Heat, Table, Words
from tui.reports.terminal import Row, draw, table_rows
from tui.widgets.pager import Pager
from tui.widgets.rows import Rows


def spans_of(row: Row) -> list[Span]:
    return [Span(run.text, _ink(run)) for run in row]


def _ink(run: Words | Heat) -> str:
    if isinstance(run, Heat):
        return f"{'base' if run.share > 0.5 else 'text'} on heat_{round(10 * run.share)}"
    return f"bold {run.tone.value}" if run.bold else run.tone.value


def panel_rows(blocks: Sequence[Block], width: int, *, airy: bool) -> list[Spans]:
    """The blocks for a panel. On a short screen no row can be spared for a gap."""
    rows: list[Spans] = [[Span(" "), *spans_of(row)] for row in draw(blocks, width - 2) if row or airy]
    return [[], *rows, []] if airy else rows


def plain(blocks: Sequence[Block]) -> str:
    return "\n".join("".join(run.text for run in row) for row in draw(blocks, 100))


class Report(Pager):
    """A whole report, laid out again whenever its width changes."""

    blocks: Sequence[Block] = ()

    def __init__(self) -> None:
        super().__init__(marks=False)

    def take(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.on_resize()

    def on_resize(self) -> None:
        if self.size.width:
            lines = [Line(spans_of(row)) for row in draw(self.blocks, self.size.width - 2)]
            self.show([Fixed(lines)], keep_place=True)


class TableRows(Rows):
    """A table with a cursor, one line a row."""

    table = Table([], [])
    _lines: Callable[[int], list[list[Row]]] | None = None

    def take(self, table: Table, drawn: list[list[Row]] | None = None) -> None:
        """A long table comes `drawn` by a worker. A short one is drawn here, to the width."""
        self.table = table
        self._lines = cache(lambda width: drawn or table_rows(table, width - 1, one_line_each=True))
        self.show(len(table.rows), self.cursor)

    def selectable(self, index: int) -> bool:
        return not isinstance(self.table.rows[index], Heading)

    def titles(self, width: int) -> Spans:
        return self.row(-1, width)

    def row(self, index: int, width: int) -> Spans:
        lines = self._lines(width)[index + 1] if self._lines else []
        return spans_of(lines[0]) if lines else []
