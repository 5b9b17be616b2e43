"""The counts above the grid: of outcomes, of tags, and what is or can be filtered for."""

from collections.abc import Callable
from functools import partial

from rules.analysis.formats import counted
from store.records import Outcome, Role
from store.text import one_line
from tui.drawing.spans import Span, Spans, join, spread, width_of
from tui.drawing.words import outcome_mark, tag_title
from tui.screens.grid.facets import Facet, Grouping, facet_counts, title
from tui.screens.grid.listing import GridListing, narrowed
from tui.screens.grid.view_state import ViewState
from tui.widgets.dialogs import Choice

type Toggle = Callable[[Facet], None]


def header(listing: GridListing, width: int, toggle: Toggle) -> list[Spans]:
    rows = [_totals(listing, width, toggle), *_ranked_tags(listing, width, toggle)]
    return [*rows, chosen] if (chosen := _chosen(listing, width, toggle)) else rows


def _totals(listing: GridListing, width: int, toggle: Toggle) -> Spans:
    brand = Span(" stepgrid ", "bold base on accent")
    if listing.catalog.version is None:
        return [brand, Span("  loading…", "muted")]
    shown, everything = len(listing.places), len(listing.catalog.rows)
    size = Span(
        counted(shown, "trial") if shown == everything else f"{shown:,} of {counted(everything, 'trial')}",
        "bold",
    )

    def parts(worded: bool) -> list[Span]:
        outcomes = [
            [mark, Span(f" {n:,}" + f" {name}" * worded, "", partial(toggle, Facet("outcome", name)))]
            for name in (*Outcome, "running")
            if (n := listing.outcomes[name]) and (mark := outcome_mark(name))
        ]
        if listing.doubted:
            words = f" {listing.doubted:,}" + " of them doubted" * worded
            doubts = Span(words, "warn", partial(toggle, Facet("audit", "doubted")))
            outcomes.insert(1, [outcome_mark("doubted"), doubts])
        roles = [
            [Span(f"{n:,} {role}", "muted", partial(toggle, Facet("role", role)))]
            for role in (Role.ORACLE, Role.BRANCH)
            if (n := listing.outcomes[role])
        ]
        missing = [[Span(f"{listing.missing:,} missing", "warn")]] if listing.missing else []
        return join([[brand], [size], *outcomes, *missing, *roles], "  ")

    left = parts(True) if width_of(parts(True)) <= width else parts(False)
    queue = [
        Span(f"  {listing.unreviewed:,} to review ", "muted", partial(toggle, Facet("review", "unreviewed")))
    ]
    return spread(left, queue, width) if listing.unreviewed and width_of([*left, *queue]) <= width else left


def _ranked_tags(listing: GridListing, width: int, toggle: Toggle) -> list[Spans]:
    """On two rows, if one is too short."""
    rows: list[list[Span]] = [[]]
    for tag, n in listing.tags.most_common(20) if listing.catalog.version else ():
        entry = [Span(f" {tag_title(tag)}", "tag", partial(toggle, Facet("tag", tag))), Span(f" {n:,} ")]
        if len(rows) == 1 and width_of([*rows[0], *entry]) > width:
            rows.append([])
        rows[-1] += entry
    return list(rows)


def _chosen(listing: GridListing, width: int, toggle: Toggle) -> Spans:
    view = listing.view
    chips: list[Spans] = []
    if view.search:
        tally = "searching…" if view.searching else counted(listing.found, "step")
        if listing.found_elsewhere and not view.searching:
            tally += f", {counted(listing.found_elsewhere, 'trial')} by name or verifier output"
        chips.append([Span(f"/{view.search}", "bold match"), Span(f" {tally}", "muted")])
    for facet in view.facets:
        name = Span(title(facet, listing.jobs), "accent", partial(toggle, facet))
        chips.append([Span(f"{facet.field} ", "muted"), name])
    if view.query is not None:
        chips.append([Span(one_line(view.group, 60) or "SQL result", "accent")])
    if (
        view.paths
        and len(listing.catalog.under_paths) < len(listing.catalog.rows)
        and listing.catalog.version
    ):
        chips.append(
            [Span("in ", "muted"), Span(", ".join(path.rpartition("/")[2] for path in view.paths), "accent")]
        )
    hint = [Span(" esc", "accent"), Span(" clears ", "muted")] if chips else []
    if view.search or (view.sql and view.query is not None):
        hint[:0] = [Span(" #", "accent"), Span(" keeps as a tag ", "muted")]
    if view.sort != "task":
        chips.append([Span("sorted by ", "muted"), Span(view.sort, "accent")])
    if view.grouping is Grouping.TASK:
        chips.append([Span("grouped by ", "muted"), Span("task", "accent")])
    return spread([Span(" "), *join(chips)], hint, width) if chips else []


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
        for facet, n in facet_counts(narrowed(listing.catalog, view), view.facets).items()
    ]
