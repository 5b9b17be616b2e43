"""The list of views beside the editor."""

from tui.drawing.spans import Span, Spans
from tui.widgets.rows import Rows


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
