"""The grid itself, with a cursor that moves by trial and by step."""

from store.queries.grid import Row
from store.records import Role
from tui.drawing.cells import strip
from tui.drawing.spans import Line, Span, Spans, line
from tui.screens.grid.columns import Columns, share_out
from tui.screens.grid.listing import GridListing, GroupHeading
from tui.widgets.rows import Rows

_MARGIN = (Span("   "),)


def _nothing_to_show(listing: GridListing) -> list[Line]:
    view, catalog = listing.view, listing.catalog
    if catalog.version is None:
        return []
    if view.paths and not catalog.under_paths:
        said = [("Looking for trials…", "bold"), ("They show here as they arrive in:", "muted")]
        return [
            Line(),
            *(line(*part, _MARGIN) for part in said),
            *(line(p, "accent", _MARGIN) for p in view.paths),
        ]
    if view.searching:
        return [Line(), line("Searching…", "muted", _MARGIN)]
    if catalog.rows:
        return [Line(), line("No trial matches. Esc clears the search, then the filters.", "muted", _MARGIN)]
    ways = {
        "i": "import a job folder, here and now",
        "runner view JOBDIR": "import a job and follow it as it runs",
        "runner batch TASKS -a AGENT": "run tasks and record them",
        "runner demo": "look at the samples first",
    }
    listed = [
        Line([Span(f"{way:<29}", "accent"), Span(what, "muted")], _MARGIN, hang=29)
        for way, what in ways.items()
    ]
    return [Line(), line("This store holds no trials yet.", "bold", _MARGIN), Line(), *listed]


class GridTable(Rows):
    listing = GridListing()
    step = 0
    """The cursor's place in its row, counting from 0."""
    column: int | None = None
    """The place last chosen by hand, which the cursor keeps from row to row."""
    first: int | None = None
    """The first step in view at full size; None while long runs are fitted."""
    _columns: tuple[int, Columns] | None = None

    @property
    def trial(self) -> Row | None:
        entry = self.listing.entries[self.cursor] if self.listing.entries else None
        return entry if isinstance(entry, Row) else None

    @property
    def step_number(self) -> int | None:
        row = self.trial
        return row.number(self.step) if row and row.cells else None

    @property
    def columns(self) -> Columns:
        if self._columns is None or self._columns[0] != self.row_width:
            self._columns = self.row_width, share_out(self.listing, self.row_width)
        return self._columns[1]

    def take(self, listing: GridListing, *, from_top: bool) -> None:
        """Show other rows. The cursor stays on its trial and step if they are still there."""
        before, refiltered = self.trial, listing.view.facets != self.listing.view.facets
        # A batch starts with its reference runs. A cursor left on the first would sink below the attempts.
        if before and before.role == Role.ORACLE and listing.view is self.listing.view:
            from_top |= self.cursor == self._nearest(0, 1, self.length)
        self.listing, self._columns, self.notice = listing, None, _nothing_to_show(listing)
        place = None if from_top or before is None else listing.places.get(before.trial_id)
        if place is not None:
            self.show(len(listing.entries), place)
        elif from_top or refiltered:
            self.cursor = self.scroll_offset.y
            self.show(len(listing.entries))
        else:
            # A label has filtered the trial out, and the next one takes its place.
            self.show(len(listing.entries), self.cursor)
        self.go_to_step(self._landing() if place is None or refiltered else self.step)

    def move_to(self, index: int) -> None:
        before = self.cursor
        super().move_to(index)
        if self.cursor != before:
            self.go_to_step(self._landing())

    def _landing(self) -> int:
        """Where the cursor comes down in a row: on a match, in its column, or where the run went wrong."""
        if (row := self.trial) is None:
            return 0
        column = [] if self.column is None else [self.column]
        view = self.listing.view
        return (view.found(row) or column or view.starts(row) or [len(row.cells) - 1])[0]

    def go_to_step(self, step: int, *, by_hand: bool = False) -> None:
        self.step = max(min(step, len(self.trial.cells) - 1), 0) if self.trial else 0
        if by_hand:
            self.column = self.step
        if self.first is not None:
            room = self.columns.strip // self.columns.cell
            if not self.first <= self.step < self.first + room:
                self.first = max(self.step - room // 2, 0)
                self.redraw()
        self.refresh_line(self.cursor)
        self.post_message(self.Moved())

    def go_to_number(self, number: int) -> None:
        if self.trial:
            self.go_to_step(self.trial.place(number))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or bool(self.length)

    def zoom(self) -> None:
        self.first = 0 if self.first is None else None
        self.go_to_step(self.step)
        self.redraw()

    def selectable(self, index: int) -> bool:
        return isinstance(self.listing.entries[index], Row)

    def pinned(self, top: int) -> int | None:
        return self.listing.heading_of(top)

    def clicked(self, x: int) -> None:
        if self.trial:
            step = self.columns.scale(self.trial, self.first).step_at(x - self.columns.strip_starts)
            self.go_to_step(self.step if step is None else step)

    def row(self, index: int, width: int) -> Spans:
        entry, columns = self.listing.entries[index], self.columns
        if isinstance(entry, GroupHeading):
            return columns.heading(entry, width)
        cells = strip(
            entry.cells,
            columns.scale(entry, self.first),
            cursor=self.step if index == self.cursor else None,
            tagged=entry.tagged(),
            found=self.listing.view.found(entry),
        )
        return columns.row(entry, cells, self.first)
