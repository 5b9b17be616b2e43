"""The rows on show: a catalog filtered, sorted, grouped and counted. This runs in a worker."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from store.queries.grid import Row
from store.queries.search import Hits
from store.records import Role
from tui.grid.catalog import Catalog
from tui.grid.facets import FIELDS, SORTS, Facet, Grouping, matching

# Columns are sized from this many rows.
_SAMPLE = 2000
_WHO_AND_WHAT = ("job", "agent", "model", "variant", "task")


@dataclass(frozen=True, slots=True)
class Lens:
    """How the user has asked to see the trials."""

    paths: tuple[str, ...] = ()
    facets: tuple[Facet, ...] = ()
    query: Hits | None = None
    """The trials and steps that an SQL result named."""
    search: str = ""
    hits: Hits = field(default_factory=dict)
    searching: bool = False
    sort: str = "task"
    grouping: Grouping = Grouping.JOB

    def found(self, row: Row) -> list[int]:
        """Where the steps that the search or the query names lie in the row."""
        hits = self.hits if self.search else self.query or {}
        return [row.place(number) for number in hits.get(row.trial_id, ())] if row.cells else []


@dataclass(frozen=True, slots=True)
class Heading:
    title: str
    remark: str
    passed: int
    scored: int
    shown: int | None
    """How many rows the filters have left; None if they hide none."""


@dataclass(frozen=True, slots=True)
class Listing:
    catalog: Catalog = field(default_factory=Catalog)
    lens: Lens = field(default_factory=Lens)
    entries: Sequence[Row | Heading] = ()
    places: dict[int, int] = field(default_factory=dict)
    """Where each trial lies among the entries."""
    jobs: dict[int, str] = field(default_factory=dict)
    """Every job's name, made distinct."""
    outcomes: Counter[str] = field(default_factory=Counter)
    """Of attempts. Oracle runs and branches are counted under their role."""
    tags: Counter[str | int] = field(default_factory=Counter)
    unreviewed: int = 0
    found: int = 0
    sample: Sequence[Row] = ()

    def onward(self, start: int, way: int) -> Iterator[tuple[int, Row]]:
        """The rows after an entry, or before it, once round."""
        for distance in range(1, len(self.entries) + 1):
            at = (start + way * distance) % len(self.entries)
            if isinstance(entry := self.entries[at], Row):
                yield at, entry


def narrowed(catalog: Catalog, lens: Lens) -> Sequence[Row]:
    """The rows that the paths, the query and the search leave."""
    rows = catalog.rows
    for ids in (catalog.under_paths if lens.paths else None, lens.query, lens.hits if lens.search else None):
        if ids is not None:
            rows = [row for row in rows if row.trial_id in ids]
    return rows


def arrange(catalog: Catalog, lens: Lens) -> Listing:
    rows = matching(narrowed(catalog, lens), lens.facets)
    if key := SORTS[lens.sort]:
        rows = sorted(rows, key=key)
    elif lens.grouping is not Grouping.JOB:
        rows = sorted(rows, key=attrgetter("task"))
    jobs = _job_names(catalog.rows)
    # A group's score must not be that of its failures, just because only they are shown.
    whole = matching(
        narrowed(catalog, Lens(lens.paths)), [f for f in lens.facets if f.field in _WHO_AND_WHAT]
    )
    entries = _grouped(rows, whole, lens.grouping, jobs)
    attempts = [row for row in rows if row.role == Role.ATTEMPT]
    return Listing(
        catalog,
        lens,
        entries,
        places={entry.trial_id: n for n, entry in enumerate(entries) if isinstance(entry, Row)},
        jobs=jobs,
        outcomes=Counter(row.outcome if row.role == Role.ATTEMPT else row.role for row in rows),
        tags=Counter(tag for row in attempts or rows for tag in FIELDS["tag"](row)),
        unreviewed=sum(row.awaits_review for row in rows),
        found=sum(len(lens.hits[row.trial_id]) for row in rows) if lens.search else 0,
        sample=rows[:: len(rows) // _SAMPLE + 1],
    )


def _job_names(rows: Sequence[Row]) -> dict[int, str]:
    names = {row.job_id: row.job for row in rows}
    uses = Counter(names.values())
    return {job_id: name if uses[name] == 1 else f"{name} #{job_id}" for job_id, name in names.items()}


def _grouped(
    rows: Sequence[Row], whole: Sequence[Row], grouping: Grouping, jobs: dict[int, str]
) -> Sequence[Row | Heading]:
    if grouping is Grouping.NONE:
        return rows
    group_of = attrgetter("job_id" if grouping is Grouping.JOB else "task")
    groups: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        groups[group_of(row)].append(row)
    sizes = Counter(map(group_of, whole))
    outcomes = Counter((group_of(row), row.outcome) for row in whole if row.role == Role.ATTEMPT)
    entries: list[Row | Heading] = []
    for group, members in groups.items():
        title = jobs[members[0].job_id] if grouping is Grouping.JOB else members[0].task
        passed, failed = outcomes[group, "passed"], outcomes[group, "failed"]
        shown = len(members) if len(members) < sizes[group] else None
        entries += [Heading(title, _who(members), passed, passed + failed, shown), *members]
    return entries


def _who(rows: Sequence[Row]) -> str:
    rows = [row for row in rows if row.role != Role.ORACLE] or rows
    parts = []
    for noun in ("agent", "model"):
        names = sorted(set(map(attrgetter(noun), rows)) - {""})
        parts += [f"{len(names)} {noun}s"] if len(names) > 2 else [", ".join(names)] * bool(names)
    return " · ".join(parts)
