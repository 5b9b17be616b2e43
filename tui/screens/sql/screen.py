"""The SQL screen: an editor, the views, and a result that opens in the grid."""

import time
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal

from rules.analysis.formats import counted
from store.db.database import StoreBusy
from store.queries.user_sql import QueryResult, UserQuery
from store.queries.views import view_columns
from store.records import OwnTag, UserError
from tui.drawing.spans import Span, Spans, line, lines
from tui.keys import KEYS
from tui.reports.groups import prepare_query
from tui.screens.base import ReviewScreen, title_bar
from tui.screens.grid.view_state import ShowInGrid
from tui.screens.keeping import offer_to_keep
from tui.screens.sql.editor import Editor
from tui.screens.sql.examples import EXAMPLES, welcome
from tui.screens.sql.results import Results
from tui.widgets.base import Panel, ruled
from tui.widgets.dialogs import Choice, Picker
from tui.widgets.rows import Rows

MOST_ROWS = 10_000
_NOTHING = QueryResult([], [], False)


class Views(Rows):
    """The views, with the columns of the one that is open."""

    columns: dict[str, list[str]] = {}  # noqa: RUF012
    entries: list[tuple[str, str | None]] = []  # noqa: RUF012
    opened: str | None = None

    def open(self, view: str | None) -> None:
        self.opened = view
        self.entries = [
            (name, column)
            for name, columns in self.columns.items()
            for column in (None, *columns * (name == view))
        ]
        self.show(len(self.entries), self.entries.index((view, None)) if view else 0)

    def row(self, index: int, width: int) -> Spans:
        view, column = self.entries[index]
        if column:
            return [Span(f"  {column}", "muted")]
        return [Span("▾ " if view == self.opened else "▸ ", "faint"), Span(view, "name")]


class SqlScreen(ReviewScreen):
    BINDINGS = KEYS["SQL"]
    opened_by = "sql"
    AUTO_FOCUS = "Editor"
    DEFAULT_CSS = """
    SqlScreen > Horizontal { height: 6; }
    SqlScreen.-tall > Horizontal { height: 13; }
    SqlScreen Views { width: 24; border-right: solid $foreground 20%; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.editor = Editor(
            highlight_cursor_line=False,
            placeholder="Type a query. End it with ; and Enter.",
        )
        self.results = Results()
        self.views = Views()
        self._asking: UserQuery | None = None
        self._asked = ""
        """The query whose result is on show."""
        self._said = Span("")
        self._status = Panel(
            lambda width: [ruled([self._said] if self._said.text else [], width), self.results.titles()]
        )

    def body(self) -> ComposeResult:
        yield title_bar("SQL", "read-only · a result with trial_id opens in the grid")
        yield from (Horizontal(self.views, self.editor), self._status, self.results)

    def on_mount(self) -> None:
        def listed(columns: dict[str, list[str]]) -> None:
            self.views.columns = columns
            self.views.open(None)

        self.results.take(_NOTHING, welcome())
        self.load(partial(view_columns, self.store), listed, "views")

    def on_editor_submitted(self) -> None:
        self.action_run()

    def action_run(self) -> None:
        def run() -> tuple[QueryResult | str, float]:
            began = time.monotonic()
            try:
                prepare_query(self.store, sql)
                return query.run(MOST_ROWS), time.monotonic() - began
            except StoreBusy:
                raise
            except UserError as error:
                return str(error), 0

        self._cancel()
        sql = self.editor.text
        query = self._asking = UserQuery(self.store, sql)
        self._report(Span("running… Esc cancels", "accent"))
        self.load(run, partial(self._finished, sql), "query")

    def _finished(self, sql: str, outcome: tuple[QueryResult | str, float]) -> None:
        result, seconds = outcome
        self._asking, self._asked = None, sql
        if isinstance(result, str):
            self.results.take(_NOTHING, lines(result, "bad"))
            self._report(Span("error", "bad"))
            return
        self.results.take(result, [line("No rows.", "muted")])
        size = f"the first {MOST_ROWS:,} rows" if result.truncated else counted(len(result.rows), "row")
        opens = " · ⏎ opens in the grid" * ("trial_id" in result.columns and bool(result.rows))
        self._report(Span(f"{size} · {seconds:.2f} s{opens}", "warn" if result.truncated else "muted"))
        # Someone who has gone on typing keeps the editor.
        if result.rows and self.editor.text == self._asked:
            self.results.focus()

    def _report(self, said: Span) -> None:
        self._said = said
        self._status.redraw()

    def _cancel(self) -> bool:
        query, self._asking = self._asking, None
        if query:
            query.cancel()
            self.abandon("query")
            self._report(Span("cancelled", "warn"))
        return query is not None

    def on_screen_suspend(self) -> None:
        """A query left running would hold the store against labels and imports."""
        self._cancel()

    def on_unmount(self) -> None:
        self._cancel()

    def action_back(self) -> None:
        if self._cancel():
            return
        if self.editor.has_focus:
            self.app.pop_screen()
        else:
            self.editor.focus()

    def action_examples(self) -> None:
        def chosen(sql: str) -> None:
            self.editor.replace(f"{sql};", (0, 0), self.editor.document.end, maintain_selection_offset=False)
            self.action_run()

        choices = [Choice(sql, [Span(name)]) for name, sql in EXAMPLES.items()]
        self.app.ask(Picker("Examples", choices), chosen)

    def on_rows_moved(self) -> None:
        self._status.redraw()

    def on_rows_chosen(self, event: Rows.Chosen) -> None:
        if event.rows is self.views:
            view, column = self.views.entries[self.views.cursor]
            if column or view == self.views.opened:
                self.editor.insert(column or view)
                self.editor.focus()
            else:
                self.views.open(view)
        elif (hits := self.results.hits()) is None:
            self.say("Only a result with a trial_id column opens in the grid.")
        else:
            trial_id, steps = self.results.target(self.results.cursor)
            cursor = None if trial_id is None else (trial_id, steps[0] if steps else None)
            self.post_message(ShowInGrid(query=hits, sql=self._asked, cursor=cursor))

    def action_keep_tag(self) -> None:
        if "trial_id" in self.results.result.columns:
            offer_to_keep(self, OwnTag(sql=self._asked.strip()))
        else:
            self.say("Only a result with a trial_id column can be kept as a tag.")

    def selected_text(self) -> str:
        value = self.results.value
        return self.editor.text if not self.results.has_focus else "" if value is None else str(value)
