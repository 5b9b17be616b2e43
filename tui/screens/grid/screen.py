"""The grid screen: whole jobs at a glance."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from store.queries.grid import Row
from store.queries.search import Hits
from tui.drawing.cells import legend_row
from tui.drawing.spans import Span
from tui.keys import KEYS
from tui.labelling import LabellingScreen, Subject
from tui.screens.grid import catalog
from tui.screens.grid.catalog import Catalog
from tui.screens.grid.choices import filters, sorts
from tui.screens.grid.facets import Facet
from tui.screens.grid.header import header
from tui.screens.grid.listing import Listing, arrange
from tui.screens.grid.preview import Preview
from tui.screens.grid.reading import Reading
from tui.screens.grid.searching import Search
from tui.screens.grid.table import GridTable
from tui.screens.grid.view_state import ViewState
from tui.widgets.base import Panel
from tui.widgets.dialogs import Picker, Prompt


class GridScreen(LabellingScreen):
    BINDINGS = KEYS["Grid"] + KEYS["Steps"] + KEYS["Labelling"]

    def __init__(self, paths: tuple[str, ...]) -> None:
        super().__init__()
        self.lens = ViewState(paths)
        self.catalog = Catalog()
        self.table = GridTable()
        self.preview = Preview(self.table)
        self._search = Search(self, self._found)
        self._header = Panel(lambda w: header(self.table.listing, w, self._toggle), ground="panel")
        self._titles = Panel(
            lambda _: [self.table.columns.titles(self.table.first) if self.table.length else []]
        )
        # Jobs that are being followed join at the bottom; otherwise the latest is on top.
        self._newest_first = not paths
        self._from_top = False
        self._behind = False
        self._wanted: tuple[int, int | None] | None = None

    @property
    def ready(self) -> bool:
        shown = self.table.listing
        return super().ready and shown.lens is self.lens and bool(shown.places or not self.lens.searching)

    def body(self) -> ComposeResult:
        yield from (self._header, self._titles, self.table, self.preview)
        yield Panel(lambda width: [[Span(" "), *legend_row(width - 1)]])

    def on_mount(self) -> None:
        def first_screen() -> Listing:
            return arrange(
                catalog.first_screen(self.store, self.lens.paths, newest_first=self._newest_first), self.lens
            )

        def show(listing: Listing) -> None:
            self.catalog = listing.catalog
            self._show(listing)
            self.call_after_refresh(self.store_changed)

        self.reviewer.store_watch.start()
        self.load(first_screen, show, "catalog")

    def store_changed(self) -> None:
        self._behind = self.loading_now("catalog")
        if not self._behind:
            work = partial(
                catalog.caught_up, self.store, self.catalog, self.lens.paths, newest_first=self._newest_first
            )
            self.load(work, self._caught_up, "catalog")

    def _caught_up(self, caught_up: Catalog) -> None:
        if self.catalog.version is None:
            # The rows live as long as the app. Left to the collector, they would delay a key now and then.
            gc.freeze()
            self.reviewer.begin()
        if caught_up is not self.catalog:
            self.catalog = caught_up
            self._search.add(caught_up.fresh)
            self._arrange()
        if self._behind:
            self.store_changed()

    def look_through(self, lens: ViewState, *, from_top: bool = False) -> None:
        self.lens = lens
        self._from_top |= from_top
        self._arrange()

    def _arrange(self) -> None:
        if not self.loading_now("arrange"):
            self.load(partial(arrange, self.catalog, self.lens), self._show, "arrange")

    def _show(self, listing: Listing) -> None:
        shown = self.table.trial
        self.table.take(listing, from_top=self._from_top)
        if listing.lens is not self.lens or listing.catalog is not self.catalog:
            self._arrange()
        else:
            self._from_top &= listing.lens.searching and not listing.places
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

    def reading_of(self, trial_id: int) -> Reading | None:
        """The preview's read of the cursor's trial, unless a newer version of it may be on its way."""
        row, stale = self.table.trial, self.loading_now("catalog") or self.loading_now("arrange")
        return self.preview.reading(row) if row and row.trial_id == trial_id and not stale else None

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

    def open_result(self, hits: Hits, trial_id: int | None, number: int | None) -> None:
        """Show just the trials that a query named, with the cursor on one of them."""
        self._wanted = None if trial_id is None else (trial_id, number)
        self._search.start("", [])
        self.look_through(
            ViewState(query=hits, sort=self.lens.sort, grouping=self.lens.grouping), from_top=True
        )

    def widen(self, path: str) -> None:
        """Let in the trials of one more path."""
        self.look_through(replace(self.lens, paths=self.lens.paths and (*self.lens.paths, path)))
        self.store_changed()

    def subject(self) -> Subject | None:
        row = self.table.trial
        return row and Subject(row.task, row.key, row.digest, row.tags, self.step_number)

    def selected_text(self) -> str:
        return self.preview.pager.text()

    def on_rows_chosen(self) -> None:
        if row := self.table.trial:
            self.reviewer.open_trial(row.trial_id, self.step_number)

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

    def action_match(self, way: int) -> None:
        self._seek(self.table.listing.lens.found, way, "No step matches. / searches.")

    def action_next_unreviewed(self) -> None:
        if row := self.next_unreviewed():
            self.table.column = None
            self.go_to(row.trial_id, None)

    def action_search(self) -> None:
        def start(text: str | None) -> None:
            if text is not None:
                shown = self.table.listing.places
                self._search.start(
                    text, [*shown, *(row.trial_id for row in self.catalog.rows if row.trial_id not in shown)]
                )
                self.look_through(
                    replace(self.lens, search=text, hits={}, searching=self._search.running), from_top=True
                )

        self.app.push_screen(
            Prompt("Search", "text in messages, commands, outputs and the verifier's output"), start
        )

    def _found(self, hits: Hits) -> None:
        self.look_through(replace(self.lens, hits=hits, searching=self._search.running))

    def _toggle(self, facet: Facet | None) -> None:
        if facet:
            self.look_through(self.lens.toggled(facet))

    def action_filter(self) -> None:
        picker = Picker[Facet]("Filter: choose to add or remove", [], typed=True)
        self.app.push_screen(picker, self._toggle)
        self.load(partial(filters, self.table.listing, self.lens), picker.offer, "filter")

    def action_cycle_outcome(self) -> None:
        self.look_through(self.lens.with_next_outcomes())

    def action_sort(self) -> None:
        def sort(name: str | None) -> None:
            if name:
                self.look_through(replace(self.lens, sort=name), from_top=True)

        self.app.push_screen(Picker("Sort by", sorts(self.lens)), sort)

    def action_group(self) -> None:
        self.look_through(self.lens.with_next_grouping())
        self.say(f"Grouped by {self.lens.grouping}.")

    def action_toggle_preview(self) -> None:
        self.preview.display = not self.preview.display

    def action_clear(self) -> None:
        lens, self.table.column = self.lens, None
        self._from_top = False
        if lens.search:
            self._search.start("", [])
            self.look_through(replace(lens, search="", hits={}, searching=False))
        elif lens.facets or lens.query is not None:
            self.look_through(replace(lens, facets=(), query=None))
        elif len(self.catalog.under_paths) < len(self.catalog.rows):
            self.look_through(replace(lens, paths=()))

    def action_leave(self) -> None:
        self.app.exit()
