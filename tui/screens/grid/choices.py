"""What the dialogs for filtering and sorting offer."""

from tui.drawing.spans import Span
from tui.screens.grid.facets import SORTS, Facet, counted, title
from tui.screens.grid.listing import GridListing, narrowed
from tui.screens.grid.view_state import ViewState
from tui.widgets.dialogs import Choice


def filters(listing: GridListing, view: ViewState) -> list[Choice[Facet]]:
    return [
        Choice(
            facet,
            [
                Span("✓ " if facet in view.facets else "  ", "bold accent"),
                Span(f"{facet.field:<9}", "muted"),
                Span(title(facet, listing.jobs), "tag" if facet.field == "tag" else ""),
            ],
            f"{n:,}",
            also=facet.value if isinstance(facet.value, str) else "",
        )
        for facet, n in counted(narrowed(listing.catalog, view), view.facets).items()
    ]


def sorts(view: ViewState) -> list[Choice[str]]:
    return [Choice(name, [Span(name)], "now" * (name == view.sort)) for name in SORTS]
