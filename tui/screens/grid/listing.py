"""The rows on show: a catalog filtered, sorted, grouped and counted. This runs in a worker.

Rows are counted in Python loops: one long call into C would hold the interpreter, and the keyboard with it.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from store.queries.grid import Row
from store.queries.names import job_names
from tui.screens.grid.catalog import TrialCatalog
from tui.screens.grid.facets import SORTS, UNTAGGED, Facet, Grouping, matching
from tui.screens.grid.view_state import ViewState

# Columns are sized from this many rows.
_SAMPLE = 2000


@dataclass(frozen=True, slots=True)
class GroupHeading:
    title: str
    remark: str
    passed: int
    doubted: int
    scored: int
    unscored: int
    missing: int
    """Planned, and not in the store."""
    shown: int | None
    """How many rows the filters have left; None if they hide none."""


class _Totals(NamedTuple):
    """What stays the same through a search, a sort, or a filter on how the runs went."""

    jobs: dict[int, str]
    sizes: Counter[object]
    outcomes: Counter[tuple[object, str]]
    doubted: Counter[object]


@dataclass(frozen=True, slots=True)
class GridListing:
    catalog: TrialCatalog = field(default_factory=TrialCatalog)
    view: ViewState = field(default_factory=ViewState)
    entries: Sequence[Row | GroupHeading] = ()
    places: dict[int, int] = field(default_factory=dict)
    """Where each trial lies among the entries."""
    headings: Sequence[int] = ()
    """Where the headings lie."""
    jobs: dict[int, str] = field(default_factory=dict)
    """Every job's name, made distinct."""
    outcomes: Counter[str] = field(default_factory=Counter)
    """Of attempts. Oracle runs and branches are counted under their role."""
    tags: Counter[str] = field(default_factory=Counter)
    doubted: int = 0
    unreviewed: int = 0
    missing: int = 0
    found: int = 0
    found_elsewhere: int = 0
    """Trials in which the search matches no step, only a name or the verifier's output."""
    sample: Sequence[Row] = ()

    def heading_of(self, index: int) -> int | None:
        """Where the heading above an entry lies."""
        return self.headings[bisect_right(self.headings, index) - 1] if self.headings else None

    def onward(self, start: int, way: int) -> Iterator[tuple[int, Row]]:
        """The rows after an entry, or before it, once round."""
        for distance in range(1, len(self.entries) + 1):
            at = (start + way * distance) % len(self.entries)
            if isinstance(entry := self.entries[at], Row):
                yield at, entry


def narrowed(catalog: TrialCatalog, view: ViewState) -> Sequence[Row]:
    """The rows that the paths, the query and the search leave."""
    rows = catalog.rows
    for ids in (catalog.under_paths if view.paths else None, view.query, view.hits if view.search else None):
        if ids is not None:
            rows = [row for row in rows if row.trial_id in ids]
    return rows


def arrange(catalog: TrialCatalog, view: ViewState) -> GridListing:
    rows = matching(narrowed(catalog, view), view.facets)
    if key := SORTS[view.sort]:
        rows = sorted(rows, key=key)
    elif view.grouping is not Grouping.JOB:
        rows = sorted(rows, key=attrgetter("task"))
    totals = _totals(catalog, view.paths, view.scope().facets, view.grouping)
    missing = catalog.version.missing if catalog.version else {}
    entries = _grouped(rows, totals, view.grouping, missing)
    return GridListing(
        catalog,
        view,
        entries,
        places={entry.trial_id: n for n, entry in enumerate(entries) if isinstance(entry, Row)},
        headings=[n for n, entry in enumerate(entries) if isinstance(entry, GroupHeading)],
        jobs=totals.jobs,
        outcomes=Counter(row.outcome if row.role == "attempt" else row.role for row in rows),
        tags=_tags([row for row in rows if row.role == "attempt"] or rows),
        doubted=sum(row.doubted for row in rows if row.role == "attempt"),
        unreviewed=sum(row.awaits_review for row in rows),
        missing=sum(missing.get(job_id, 0) for job_id in {row.job_id for row in rows}) if missing else 0,
        found=sum(len(view.hits[row.trial_id]) for row in rows) if view.search else 0,
        found_elsewhere=sum(not view.hits[row.trial_id] for row in rows) if view.search else 0,
        sample=rows[:: len(rows) // _SAMPLE + 1],
    )


def _tags(rows: Sequence[Row]) -> Counter[str]:
    tags = Counter(tag.tag for row in rows for tag in row.tags)
    return tags + Counter({UNTAGGED: sum(row.failed for row in rows if not row.tags)})


def _group_of(grouping: Grouping) -> Callable[[Row], object]:
    return attrgetter("job_id" if grouping is Grouping.JOB else "task")


@lru_cache(maxsize=1)
def _totals(
    catalog: TrialCatalog, paths: tuple[str, ...], scope: tuple[Facet, ...], grouping: Grouping
) -> _Totals:
    """A group's score must not be that of its failures, just because only they are shown."""
    whole, group_of = matching(narrowed(catalog, ViewState(paths)), scope), _group_of(grouping)
    return _Totals(
        job_names((row.job_id, row.job) for row in catalog.rows),
        Counter(group_of(row) for row in whole),
        Counter((group_of(row), row.outcome) for row in whole if row.role == "attempt"),
        Counter(group_of(row) for row in whole if row.doubted and row.role == "attempt"),
    )


def _grouped(
    rows: Sequence[Row], totals: _Totals, grouping: Grouping, missing: dict[int, int]
) -> Sequence[Row | GroupHeading]:
    if grouping is Grouping.NONE:
        return rows
    group_of = _group_of(grouping)
    groups: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        groups[group_of(row)].append(row)
    jobs, sizes, outcomes, doubted = totals
    entries: list[Row | GroupHeading] = []
    for group, members in groups.items():
        title = jobs[members[0].job_id] if grouping is Grouping.JOB else members[0].task
        passed, failed = outcomes[group, "passed"], outcomes[group, "failed"]
        shown = len(members) if len(members) < sizes[group] else None
        unscored = sum(outcomes[group, outcome] for outcome in ("errored", "unknown", "running"))
        lacks = missing.get(members[0].job_id, 0) if grouping is Grouping.JOB else 0
        entries += [
            GroupHeading(
                title, _who(members), passed, doubted[group], passed + failed, unscored, lacks, shown
            ),
            *members,
        ]
    return entries


def _who(rows: Sequence[Row]) -> str:
    rows = [row for row in rows if row.role != "oracle"] or rows
    parts = []
    for noun in ("agent", "model"):
        names = sorted(set(map(attrgetter(noun), rows)) - {""})
        parts += [f"{len(names)} {noun}s"] if len(names) > 2 else [", ".join(names)] * bool(names)
    return " · ".join(parts)
