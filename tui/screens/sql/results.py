"""A query's result, with a cursor on one value."""

from collections.abc import Sequence
from decimal import Decimal

from rich.cells import cell_len

from store.queries.search import Hits
from store.queries.user_sql import QueryResult
from store.text import one_line
from tui.drawing.spans import Line, Span, Spans, fit
from tui.keys import KEYS
from tui.widgets.rows import Rows

_WIDEST = 60
_GAP = 2


def shown(value: object) -> str:
    if value is None:
        return "NULL"
    return str(round(value, 6)) if isinstance(value, float) else one_line(str(value), 240)


class Results(Rows):
    BINDINGS = KEYS["Results"]

    result = QueryResult([], [], False)
    column = 0
    _first = 0
    _widths: Sequence[int] = ()
    _numeric: Sequence[bool] = ()

    def take(self, result: QueryResult, notice: Sequence[Line] = ()) -> None:
        self.result, self.column, self._first = result, 0, 0
        self.notice = [line._replace(lead=[Span(" ")]) for line in notice]
        sample = result.rows[:: len(result.rows) // 100 + 1] + result.rows[-1:]
        columns = [[row[n] for row in sample] for n in range(len(result.columns))]
        self._widths = [
            max(cell_len(shown(value)) for value in (name, *values))
            for name, values in zip(result.columns, columns, strict=True)
        ]
        self._numeric = [
            all(isinstance(v, int | float | Decimal | None) for v in values) for values in columns
        ]
        # A number is never cut, though the sample may have missed the longest.
        for n, numeric in enumerate(self._numeric):
            if numeric and result.rows:
                self._widths[n] = max(self._widths[n], *(len(shown(row[n])) for row in result.rows))
        self.cursor = self.scroll_offset.y
        self.show(len(result.rows))

    @property
    def value(self) -> object:
        return self.result.rows[self.cursor][self.column] if self.length else None

    def hits(self) -> Hits | None:
        """The trials and steps that the result names. None without a column called trial_id."""
        if "trial_id" not in self.result.columns:
            return None
        steps: dict[int, set[int]] = {}
        for index in range(self.length):
            trial_id, numbers = self.target(index)
            if trial_id is not None:
                steps.setdefault(trial_id, set()).update(numbers)
        return {trial_id: sorted(numbers) for trial_id, numbers in steps.items()}

    def target(self, index: int) -> tuple[int | None, list[int]]:
        row = dict(zip(self.result.columns, self.result.rows[index], strict=True))
        trial_id, steps = row.get("trial_id"), row.get("step", row.get("steps"))
        numbers = [n for n in (steps if isinstance(steps, list) else [steps]) if isinstance(n, int)]
        return trial_id if isinstance(trial_id, int) else None, numbers

    def _layout(self) -> list[tuple[int, int]]:
        """The columns in view, each with its width."""
        room, layout = self.row_width, []
        for n in range(self._first, len(self._widths)):
            if room <= 0:
                break
            last = n == len(self._widths) - 1
            layout.append(
                (n, min(self._widths[n], room if last else min(_WIDEST, self.row_width // 2, room)))
            )
            room -= layout[-1][1] + _GAP
        return layout

    def _cell(self, n: int, text: str, width: int) -> str:
        return fit(text.rjust(width) if self._numeric[n] else text, width)

    def titles(self) -> Spans:
        names = self.result.columns
        return [
            Span(
                " " + (" " * _GAP).join(self._cell(n, names[n], width) for n, width in self._layout()), "bold"
            )
        ]

    def row(self, index: int, width: int) -> Spans:
        spans = []
        for n, size in self._layout():
            value = self.result.rows[index][n]
            ink = "muted" if value is None else "number" if self._numeric[n] else ""
            pointed = (index, n) == (self.cursor, self.column) and self.has_focus
            spans += [
                Span(self._cell(n, shown(value), size), "base on pointer" if pointed else ink),
                Span(" " * _GAP),
            ]
        return spans

    def clicked(self, x: int) -> None:
        for n, size in self._layout():
            if (x := x - size - _GAP) < 0:
                self.action_column(n - self.column)
                return

    def action_column(self, by: int) -> None:
        if not self._widths:
            return
        self.column = max(min(self.column + by, len(self._widths) - 1), 0)
        self._first = min(self._first, self.column)
        wanted = min(self._widths[self.column], _WIDEST, self.row_width // 2)
        while self._first < self.column and dict(self._layout()).get(self.column, 0) < wanted:
            self._first += 1
        self.redraw()
        self.post_message(self.Moved())
