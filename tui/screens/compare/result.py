"""What the result screens share: the answer on top, a list to open things from, and the full report."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tui.drawing.spans import Span, Spans
from tui.keys import KEYS
from tui.reports.blocks import Block, Paragraph, Tone
from tui.screens.base import ReviewScreen, title_bar
from tui.screens.compare.tasks import TaskRows
from tui.screens.compare.widgets import Report, TableRows, panel_rows, plain
from tui.widgets.base import Panel

_WAITING: list[Block] = [Paragraph("Comparing…", Tone.DIM)]


class ResultScreen[Result, List: TableRows | TaskRows](ReviewScreen):
    """A wide screen shows the list and the report together; a narrow one, whichever has the focus."""

    BINDINGS = KEYS["Compare"]
    DEFAULT_CSS = """
    ResultScreen > Horizontal { height: 1fr; }
    ResultScreen.-short #title { display: none; }
    ResultScreen #head { max-height: 60%; }
    ResultScreen #list, ResultScreen Report { width: 1fr; }
    ResultScreen.-wide Report { border-left: solid $foreground 20%; }
    ResultScreen.-narrow Report, ResultScreen.-narrow.-reading #list { display: none; }
    ResultScreen.-narrow.-reading Report { display: block; }
    """

    def __init__(self, rows: List) -> None:
        super().__init__()
        self.result: Result | None = None
        self.report = Report()
        self.rows = rows
        self._stale = False
        self._head = Panel(self._head_rows, id="head")
        self._titles = Panel(lambda _: [[Span(" "), *rows.titles(rows.row_width)]], ground="panel")

    def read(self) -> Result:
        """Runs in a worker."""
        raise NotImplementedError

    def head(self, result: Result) -> Sequence[Block]:
        raise NotImplementedError

    def fill(self, result: Result) -> None:
        """Give the list and the report their content."""
        raise NotImplementedError

    def _head_rows(self, width: int) -> list[Spans]:
        blocks = _WAITING if self.result is None else self.head(self.result)
        return panel_rows(blocks, width, airy=self.has_class("-tall"))

    def body(self) -> ComposeResult:
        yield title_bar("Compare", id="title")
        yield self._head
        with Horizontal():
            with Vertical(id="list"):
                yield self._titles
                yield self.rows
            yield self.report

    def on_mount(self) -> None:
        self.rows.focus()
        self.load(self.read, self.show)

    def show(self, result: Result) -> None:
        self.result = result
        self.fill(result)
        self._head.redraw()
        self.call_after_refresh(self._titles.redraw)
        self.refresh_bindings()

    def store_changed(self) -> None:
        """A covered screen waits until it shows again."""
        self._stale = not self.is_active
        if self.is_active:
            self.reload(self.read, self.show)

    def on_screen_resume(self) -> None:
        if self._stale:
            self.store_changed()

    def on_resize(self) -> None:
        self.call_after_refresh(self._head.redraw)
        self.call_after_refresh(self._titles.redraw)

    def on_rows_moved(self) -> None:
        self._head.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key that only some of these screens answer to is hidden on the others."""
        return action not in ("swap", "cycle_cohort") or hasattr(self, f"action_{action}")

    def action_cycle_view(self) -> None:
        self.toggle_class("-reading")
        self.call_after_refresh((self.report if self.has_class("-reading") else self.rows).focus)

    def selected_text(self) -> str:
        return "" if self.result is None else plain([*self.head(self.result), *self.report.blocks])
