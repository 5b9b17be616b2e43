"""What the dialogs for filtering and sorting offer."""

from tui.drawing.spans import Span
from tui.grid.facets import SORTS, Facet, counted, title
from tui.grid.lens import Lens
from tui.grid.listing import Listing, narrowed
from tui.widgets.dialogs import Choice


def filters(listing: Listing, lens: Lens) -> list[Choice[Facet]]:
    return [
        Choice(
            facet,
            [
                Span("✓ " if facet in lens.facets else "  ", "bold accent"),
                Span(f"{facet.field:<9}", "muted"),
                Span(title(facet, listing.jobs), "tag" if facet.field == "tag" else ""),
            ],
            f"{n:,}",
            also=facet.value if isinstance(facet.value, str) else "",
        )
        for facet, n in counted(narrowed(listing.catalog, lens), lens.facets).items()
    ]


def sorts(lens: Lens) -> list[Choice[str]]:
    return [Choice(name, [Span(name)], "now" * (name == lens.sort)) for name in SORTS]
