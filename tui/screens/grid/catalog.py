"""Every trial's row, kept in step with the store. A catalog never changes, so threads can share one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from rules.own_rules import set_own_tags
from store.db.database import Store
from store.queries import grid
from store.queries.grid import Row, Version
from store.queries.own_tags import kept_tags

_FIRST_SCREEN = 120
_PLACE = attrgetter("job_id", "task", "variant", "role")


@dataclass(frozen=True, slots=True, eq=False)
class TrialCatalog:
    rows: Sequence[Row] = ()
    """By job, task, variant and arrival, with an attempt before its branches and a job's oracles last."""
    tries: dict[int, int] = field(default_factory=dict)
    """Which try at its task each trial is."""
    paths: tuple[str, ...] = ()
    under_paths: frozenset[int] = frozenset()
    version: Version | None = None
    """None while only the first screen is loaded."""
    fresh: Sequence[int] = ()
    """The trials that were read anew for this catalog."""


def first_screen(store: Store, paths: tuple[str, ...]) -> TrialCatalog:
    """Jobs that are being followed join at the bottom; otherwise the latest is on top."""
    set_own_tags(kept_tags(store))
    newest_first = not paths
    rows = grid.first_rows(store, paths, _FIRST_SCREEN, newest_first=newest_first)
    ordered = _ordered(rows, newest_first)
    return TrialCatalog(ordered, _tries(ordered), paths, frozenset(row.trial_id for row in rows))


def caught_up(store: Store, old: TrialCatalog, paths: tuple[str, ...], *, newest_first: bool) -> TrialCatalog:
    """Read only what has changed since the old catalog."""
    version = grid.version(store)
    if (version, paths) == (old.version, old.paths):
        return old
    set_own_tags(kept_tags(store))
    fresh = grid.rows_since(store, old.version.revision if old.version else None)
    ordered, tries = _merged(store, old, fresh, version, newest_first)
    under_paths = grid.trial_ids(store, paths) if paths else frozenset()
    return TrialCatalog(ordered, tries, paths, under_paths, version, [row.trial_id for row in fresh])


def _merged(
    store: Store, old: TrialCatalog, fresh: Sequence[Row], version: Version, newest_first: bool
) -> tuple[list[Row], dict[int, int]]:
    before = {row.trial_id: row for row in old.rows} if old.version else {}
    rows = before | {row.trial_id: row for row in fresh}
    if len(rows) != version.trials:
        rows = {trial_id: rows[trial_id] for trial_id in grid.trial_ids(store) if trial_id in rows}
    elif len(rows) == len(before) and all(_PLACE(row) == _PLACE(before[row.trial_id]) for row in fresh):
        # A label or a new step moves no row.
        return list(rows.values()), old.tries
    ordered = _ordered(rows.values(), newest_first)
    return ordered, _tries(ordered)


def _ordered(rows: Iterable[Row], newest_first: bool) -> list[Row]:
    # One sort of all the rows would hold the interpreter, and the keyboard with it.
    jobs: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        jobs[row.job_id].append(row)
    return [
        row for job_id in sorted(jobs, reverse=newest_first) for row in sorted(jobs[job_id], key=_within_job)
    ]


def _within_job(row: Row) -> tuple[bool, str, str, str, int]:
    return row.role == "oracle", row.task, row.variant, row.role, row.trial_id


def _tries(rows: Sequence[Row]) -> dict[int, int]:
    seen: dict[object, int] = {}
    tries = {}
    for row in rows:
        kind = _PLACE(row)
        tries[row.trial_id] = seen[kind] = seen.get(kind, 0) + 1
    return tries
