"""The grid itself, with a cursor that moves by trial and by step."""

from store.queries.grid import Row
from tui.drawing.cells import strip
from tui.drawing.spans import Line, Spans, wrap
from tui.grid.columns import Columns, share_out
from tui.grid.header import nothing_to_show
from tui.grid.listing import Heading, Listing
from tui.widgets.rows import Rows


class GridTable(Rows):
    listing = Listing()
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
    def columns(self) -> Columns:
        if self._columns is None or self._columns[0] != self.row_width:
            self._columns = self.row_width, share_out(self.listing, self.row_width)
        return self._columns[1]

    def take(self, listing: Listing, *, from_top: bool) -> None:
        """Show other rows. The cursor stays on its trial and step if they are still there."""
        before = self.trial
        self.listing, self._columns = listing, None
        stays = before is not None and before.trial_id in listing.places and not from_top
        if from_top:
            self.cursor = self.scroll_offset.y
        place = listing.places[before.trial_id] if before and stays else 0 if from_top else self.cursor
        self.show(len(listing.entries), place)
        self.go_to_step(self.step if stays else self._landing())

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
        return (self.listing.lens.found(row) or column or row.tagged() or [len(row.cells) - 1])[0]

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
        self.post_message(self.Moved(self))

    def zoom(self) -> None:
        self.first = 0 if self.first is None else None
        self.go_to_step(self.step)
        self.redraw()

    def selectable(self, index: int) -> bool:
        return isinstance(self.listing.entries[index], Row)

    def clicked(self, x: int) -> None:
        if self.trial:
            step = self.columns.scale(self.trial, self.first).step_at(x - self.columns.strip_starts)
            self.go_to_step(self.step if step is None else step)

    def row(self, index: int, width: int) -> Spans:
        entry, columns = self.listing.entries[index], self.columns
        if isinstance(entry, Heading):
            return columns.heading(entry, width)
        cells = strip(
            entry.cells,
            columns.scale(entry, self.first),
            cursor=self.step if index == self.cursor else None,
            tagged=entry.tagged(),
            found=self.listing.lens.found(entry),
        )
        return columns.row(entry, cells, self.first)

    def instead(self, width: int) -> list[Spans]:
        advice: list[Line] = nothing_to_show(self.listing)
        return [row for line in advice for row in wrap(line, width)]
