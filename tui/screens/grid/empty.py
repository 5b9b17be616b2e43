"""What the grid says when it has no rows."""

from tui.drawing.spans import Line, Span, line
from tui.screens.grid.listing import GridListing

_MARGIN = (Span("   "),)


def nothing_to_show(listing: GridListing) -> list[Line]:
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
