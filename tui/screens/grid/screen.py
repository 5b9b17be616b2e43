"""The grid screen: whole jobs at a glance."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.message import Message

from store.queries.grid import Row
from store.queries.search import Hits, pattern_of
from store.records import OwnTag
from tui.drawing.cells import legend_row
from tui.drawing.spans import Span
from tui.drawing.suspects import NO_SUSPECTS, next_in_turn
from tui.keys import KEYS
from tui.screens.grid import catalog
from tui.screens.grid.bulk import label_all
from tui.screens.grid.catalog import TrialCatalog
from tui.screens.grid.facets import SORTS, UNTAGGED, Facet
from tui.screens.grid.header import filters, header
from tui.screens.grid.listing import GridListing, arrange
from tui.screens.grid.preview import Preview, TrialLoader
from tui.screens.grid.searching import GridSearch
from tui.screens.grid.table import GridTable
from tui.screens.grid.view_state import ShowInGrid, ViewState
from tui.screens.labelling import LabellingScreen, Subject
from tui.widgets.base import Panel
from tui.widgets.dialogs import Choice, Picker, Prompt


class GridScreen(LabellingScreen):
    BINDINGS = KEYS["Grid"] + KEYS["Steps"] + KEYS["Labelling"]

    class Complete(Message):
        """Every row has been read, for the first time."""

    def __init__(self, paths: tuple[str, ...], early: Future[TrialCatalog] | None) -> None:
        """`early` is the first screen, if its reading has begun already."""
        super().__init__()
        self.view = ViewState(paths)
        self.catalog = TrialCatalog()
        self.table = GridTable()
        self.preview = Preview(self.table)
        self._search = GridSearch(self, self._found)
        self._header = Panel(lambda w: header(self.table.listing, w, self._toggle), ground="panel")
        self._titles = Panel(
            lambda _: [self.table.columns.titles(self.table.first) if self.table.length else []]
        )
        self._early = early
        self._from_top = False
        self.paths = paths
        self._wanted: tuple[int, int | None] | None = None

    @property
    def ready(self) -> bool:
        shown = self.table.listing
        return super().ready and shown.view is self.view and bool(shown.places or not self.view.searching)

    def body(self) -> ComposeResult:
        yield from (self._header, self._titles, self.table, self.preview)
        yield Panel(lambda width: [[Span(" "), *legend_row(width - 1)]])

    def on_mount(self) -> None:
        def first_screen() -> GridListing:
            early, self._early = self._early, None  # If the store was held, the next try reads anew.
            return arrange(
                early.result() if early else catalog.first_screen(self.store, self.paths), self.view
            )

        def show(listing: GridListing) -> None:
            self.catalog = listing.catalog
            self._show(listing)
            self.call_after_refresh(self.store_changed)

        self.load(first_screen, show, "catalog")

    def store_changed(self) -> None:
        def read() -> TrialCatalog:
            return catalog.caught_up(self.store, self.catalog, self.view.paths, newest_first=not self.paths)

        self.reload(read, self._caught_up, "catalog")

    def _caught_up(self, caught_up: TrialCatalog) -> None:
        if self.catalog.version is None:
            # The rows live as long as the app. Left to the collector, they would delay a key now and then.
            gc.freeze()
            self.post_message(self.Complete())
        if caught_up is not self.catalog:
            self.catalog = caught_up
            self._search.add(caught_up.fresh)
            self._arrange()

    def set_view(self, view: ViewState, *, from_top: bool = False) -> None:
        self.view = view
        self._from_top |= from_top
        self._arrange()

    def _arrange(self) -> None:
        self.reload(lambda: arrange(self.catalog, self.view), self._show, "arrange")

    def _show(self, listing: GridListing) -> None:
        shown = self.table.trial
        self.context.tags = listing.tags.keys() - {UNTAGGED}
        self.table.take(listing, from_top=self._from_top)
        if listing.view is not self.view or listing.catalog is not self.catalog:
            self._arrange()
        else:
            self._from_top &= listing.view.searching and not listing.places
            if self._wanted:
                self.go_to(*self._wanted)
                self._wanted = None
        if self.table.trial is not shown:
            self.preview.fetch()
        self._header.redraw()
        if shown is None or self.table.trial is None:
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """An empty store offers no keys for rows."""
        empty = self.catalog.version is not None and not self.catalog.rows
        return not empty or action in ("leave", "clear")

    def on_screen_resume(self) -> None:
        if self.preview.behind:
            self.preview.fetch()

    def on_rows_moved(self) -> None:
        self._titles.redraw()
        self.preview.follow()

    def loader_of(self, trial_id: int) -> TrialLoader | None:
        """The preview's read of the cursor's trial, unless a newer version of it may be on its way."""
        row, stale = self.table.trial, self.loading_now("catalog") or self.loading_now("arrange")
        return self.preview.loader(row) if row and row.trial_id == trial_id and not stale else None

    @property
    def step_number(self) -> int | None:
        return self.table.step_number

    def go_to(self, trial_id: int, number: int | None) -> bool:
        """False if the trial is not on show."""
        if (place := self.table.listing.places.get(trial_id)) is not None:
            self.table.move_to(place)
            if number is not None:
                self.table.go_to_number(number)
        return place is not None

    def show_only(self, wanted: ShowInGrid) -> None:
        self._wanted = wanted.cursor
        self._search.start("", [])
        if wanted.group:
            view = self.view.scope()
        elif wanted.query is None:
            view = ViewState(facets=wanted.facets)
        else:
            view = ViewState(facets=wanted.facets, sort=self.view.sort, grouping=self.view.grouping)
        self.set_view(replace(view, query=wanted.query, sql=wanted.sql, group=wanted.group), from_top=True)

    def widen(self, path: str) -> None:
        """Let in the trials of one more path."""
        self.set_view(replace(self.view, paths=self.view.paths and (*self.view.paths, path)))
        self.store_changed()

    def subject(self) -> Subject | None:
        row = self.table.trial
        return row and Subject(row.task, row.key, row.digest, row.tags, self.step_number)

    def selected_text(self) -> str:
        return self.preview.pager.text()

    def on_rows_chosen(self) -> None:
        if row := self.table.trial:
            self.open("trial", row.trial_id, self.step_number)

    def action_step(self, by: int) -> None:
        self.table.go_to_step(self.table.step + by, by_hand=True)

    def action_step_edge(self, way: int) -> None:
        self.table.go_to_step(way * 10**9, by_hand=True)

    def action_zoom(self) -> None:
        self.table.zoom()

    def _seek(self, places: Callable[[Row], Sequence[int]], way: int, otherwise: str) -> None:
        """Go to the next of some steps, in this row or another."""
        table = self.table
        table.column = None
        if table.trial and (ahead := [n for n in places(table.trial)[::way] if (n - table.step) * way > 0]):
            table.go_to_step(ahead[0])
        elif found := next(
            ((at, row) for at, row in table.listing.onward(table.cursor, way) if places(row)), None
        ):
            table.move_to(found[0])
            table.go_to_step(places(found[1])[::way][0])
        else:
            self.say(otherwise)

    def action_tagged_step(self, way: int) -> None:
        self._seek(Row.tagged, way, "No step here is tagged.")

    def action_suspect_step(self) -> None:
        if (row := self.table.trial) and row.suspects:
            self.table.column = None
            self.table.go_to_number(next_in_turn(row.suspects, self.table.step_number))
        else:
            self.say(NO_SUSPECTS)

    def action_match(self, way: int) -> None:
        self._seek(self.table.listing.view.found, way, "No step matches. / searches.")

    def go_to_unreviewed(self, asker: LabellingScreen, *, from_cursor: bool = False) -> Row | None:
        """Go to the first failure after the cursor, or from it on, that bears no label."""
        just_labelled = {label.trial_key for label in self.context.labels.made}
        for _, row in self.table.listing.onward(self.table.cursor - from_cursor, 1):
            if row.awaits_review and row.key not in just_labelled:
                self.table.column = None
                self.go_to(row.trial_id, None)
                return row
        asker.say("No failure here is left to review. A shows how the rules agree with you.")
        return None

    def action_next_unreviewed(self) -> None:
        self.go_to_unreviewed(self)

    def action_search(self) -> None:
        def start(text: str) -> None:
            shown = self.table.listing.places
            hidden = (row.trial_id for row in self.catalog.rows if row.trial_id not in shown)
            self._search.start(text, [*shown, *hidden])
            view = replace(self.view, search=text, hits={}, searching=self._search.running)
            self.set_view(view, from_top=True)

        self.app.ask(Prompt("Search", "text in messages, commands, outputs and the verifier's output"), start)

    def action_keep_tag(self) -> None:
        from tui.screens.keeping import offer_to_keep

        if self.view.search:
            offer_to_keep(self, OwnTag(patterns={"text": pattern_of(self.view.search)}))
        elif self.view.query is not None and self.view.sql:
            offer_to_keep(self, OwnTag(sql=self.view.sql.strip()))
        else:
            self.say("There is nothing to keep yet. / searches, and : asks in SQL.")

    def action_label_all(self) -> None:
        if self.view.searching or self.table.listing.catalog.version is None:
            self.say("Nothing was labelled: more trials are on their way.")
        elif self._settled_subject():
            label_all(self, self.table.listing)

    def _found(self, hits: Hits) -> None:
        self.set_view(replace(self.view, hits=hits, searching=self._search.running))

    def _toggle(self, facet: Facet) -> None:
        self.set_view(self.view.toggled(facet))

    def action_filter(self) -> None:
        picker = Picker[Facet]("Filter: choose to add or remove", [], typed=True)
        self.app.ask(picker, self._toggle)
        self.load(partial(filters, self.table.listing, self.view), picker.offer, "filter")

    def action_cycle_outcome(self) -> None:
        self.set_view(self.view.with_next_outcomes())

    def action_sort(self) -> None:
        def sort(name: str) -> None:
            self.set_view(replace(self.view, sort=name), from_top=True)

        choices = [Choice(name, [Span(name)], "now" * (name == self.view.sort)) for name in SORTS]
        self.app.ask(Picker("Sort by", choices), sort)

    def action_group(self) -> None:
        self.set_view(self.view.with_next_grouping())
        self.say(f"Grouped by {self.view.grouping}.")

    def action_toggle_preview(self) -> None:
        self.preview.display = not self.preview.display

    def action_clear(self) -> None:
        view, self.table.column = self.view, None
        self._from_top = False
        if view.search:
            self._search.start("", [])
            self.set_view(replace(view, search="", hits={}, searching=False))
        elif view.group:
            self.set_view(replace(view, query=None, group=""))
        elif view.facets or view.query is not None:
            self.set_view(replace(view, facets=(), query=None))
        elif len(self.catalog.under_paths) < len(self.catalog.rows):
            self.set_view(replace(view, paths=()))

    def action_leave(self) -> None:
        self.app.exit()
