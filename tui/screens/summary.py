"""Whether the score can be trusted, and where the time and money went."""

from textual.app import ComposeResult

from store.db.selection import Selection
from store.queries.audit import audited, passes
from store.queries.usage import usage
from tui.reports.audit import audit_page
from tui.reports.blocks import Block
from tui.reports.usage import usage_page
from tui.screens.base import ReviewScreen, title_bar
from tui.screens.compare.widgets import Report


class SummaryScreen(ReviewScreen):
    opened_by = "summary"

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._report = Report()

    def body(self) -> ComposeResult:
        yield from (title_bar("Summary", "the audit, then time and money · j and k scroll"), self._report)

    def on_screen_resume(self) -> None:
        self.store_changed()

    def store_changed(self) -> None:
        if self.is_active:
            self.reload(self._read, self._report.take)

    def _read(self) -> list[Block]:
        store, chosen = self.store, self._selection
        return [*audit_page(passes(store, chosen), audited(store, chosen)), *usage_page(usage(store, chosen))]
