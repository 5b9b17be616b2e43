"""The grid's rows: all that is needed to draw, filter and sort a trial without reading its steps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

from store.db.database import Cursor, Store
from store.db.selection import Selection, among

# Turning rows into Python holds the interpreter, and with it the keyboard, so it is done in small lots.
_LOT = 500
# The views' memory grows with the number of trials that they are asked about.
_TRIALS_AT_ONCE = 10_000


class Version(NamedTuple):
    """Differs after any write to trials, labels or plans."""

    trials: int
    revision: int
    labels: int
    withdrawn: int
    missing: dict[int, int]
    """For each job that lacks any, the planned trials that are not in the store."""


class RowTag(NamedTuple):
    tag: str
    steps: Sequence[int]
    by_person: bool


class Row(NamedTuple):
    trial_id: int
    job_id: int
    job: str
    task: str
    """The trial's name, where no task is recorded."""
    agent: str
    model: str
    variant: str
    branch: str
    """What was done to a fork's branch, as its name says it."""
    role: str
    outcome: str
    """One of the four, or "running"."""
    failure_label: str
    untagged: str
    cells: str
    step_numbers: Sequence[int] | None
    has_problem: bool
    tokens: int | None
    cost_usd: float | None
    duration_s: float | None
    key: str
    digest: str | None
    tags: Sequence[RowTag]
    """The findings of every family, the most telling first."""
    suspects: Sequence[int]
    reviewed: bool
    doubted: bool
    """A pass that the audit doubts."""

    @property
    def failed(self) -> bool:
        return self.outcome in ("failed", "errored")

    @property
    def awaits_review(self) -> bool:
        return (self.failed or self.doubted) and not self.reviewed and self.role != "oracle"

    def number(self, index: int) -> int:
        return self.step_numbers[index] if self.step_numbers else index + 1

    def place(self, number: int) -> int:
        """Where the step of that number lies, counting from 0."""
        found = bisect_left(self.step_numbers, number) if self.step_numbers else number - 1
        return max(min(found, len(self.cells) - 1), 0)

    def tagged(self) -> list[int]:
        """Where the findings' steps lie, and the first suspect."""
        numbers = [*self.suspects[:1], *(number for tag in self.tags for number in tag.steps)]
        return sorted(set(map(self.place, numbers)))


_WORDS = slice(2, 12)
_COLUMNS = """
    trial_id, job_id, j.name, coalesce(task, t.name), coalesce(agent, ''), coalesce(model, ''),
    coalesce(variant, ''), if(role = 'branch', regexp_extract(t.name, '__(.+)-[0-9a-f]+$', 1), ''),
    role, if(running, 'running', outcome), coalesce(failure_label, ''),
    coalesce(untagged, ''), cells, step_numbers, problem is not null,
    input_tokens::hugeint + coalesce(output_tokens, 0), cost_usd, duration_s, t.key, digest
"""


def version(store: Store) -> Version:
    [found] = store.query(
        """
        from (select count(*), coalesce(max(revision), 0) from stored.trials),
            (select count(*), count(withdrawn_at) from stored.labels),
            (select list([job_id, n]) from (
                select job_id, sum(missing) as n from stored.planned_arms group by all having n > 0
            ))
        """
    )
    trials, revision, labels, withdrawn, missing = found
    return Version(trials, revision, labels, withdrawn, dict(missing or ()))


def first_rows(store: Store, paths: Sequence[str], limit: int, *, newest_first: bool) -> list[Row]:
    """The top of the grid, for the first screen."""
    condition, params = Selection(paths=tuple(paths)).where()
    way = "desc" if newest_first else "asc"
    order = f"job_id {way}, role = 'oracle', coalesce(task, name), coalesce(variant, ''), role, trial_id"
    return _rows(store, f"{condition} order by {order} limit {limit:d}", params)


def rows_since(store: Store, revision: int | None) -> list[Row]:
    """The trials written after a revision, and those that bear labels. All of them, for None."""
    if revision is None:
        return _rows(store, "true")
    return _rows(store, "revision > ? or trial_id in (select trial_id from stored.labels)", [revision])


def rows_of(store: Store, job_ids: Sequence[int]) -> list[Row]:
    """All of them, without jobs."""
    return _rows(store, *Selection(job_ids=tuple(job_ids)).where())


def trial_ids(store: Store, paths: Sequence[str] = ()) -> frozenset[int]:
    """The trials found at or below any of the paths; all, without paths."""
    condition, params = Selection(paths=tuple(paths)).where()
    [(ids,)] = store.query(f"select list(trial_id) from stored.trials where {condition}", params)
    return frozenset(ids or ())


def _rows(store: Store, condition: str, params: Sequence[object] = ()) -> list[Row]:
    """The ids are found first, since the views pass a list of ids down to their tables, but no subquery."""
    chosen = f"select trial_id from stored.trials where {condition}"
    [(ids,)] = store.query(f"select list_sort(list(trial_id)) from ({chosen})", params)
    rows, words = list[Row](), dict[str, str]()
    for some in batched(ids or (), _TRIALS_AT_ONCE):
        with store.reading() as cursor:
            rows += _read(cursor, among("trial_id", some), words)
    return rows


def _read(cursor: Cursor, condition: str, words: dict[str, str]) -> list[Row]:
    """`words` keeps one copy of each text that rows share."""
    tags: dict[int, list[RowTag]] = defaultdict(list)
    cursor.execute(
        f"select trial_id, rule, steps, origin = 'human' from findings where {condition} "
        "order by weight desc, steps, rule"
    )
    while lot := cursor.fetchmany(_LOT):
        for trial_id, tag, steps, by_person in lot:
            tags[trial_id].append(RowTag(words.setdefault(tag, tag), tuple(steps), by_person))
    suspects: dict[int, tuple[int, ...]] = {}
    cursor.execute(f"select trial_id, list(step order by rank) from suspects where {condition} group by all")
    while lot := cursor.fetchmany(_LOT):
        suspects |= {trial_id: tuple(steps) for trial_id, steps in lot}
    cursor.execute(f"select trial_id from stored.standing_labels where {condition}")
    reviewed = {trial_id for (trial_id,) in cursor.fetchall()}
    cursor.execute(f"select trial_id from trials where doubted and {condition}")
    doubted = {trial_id for (trial_id,) in cursor.fetchall()}
    cursor.execute(
        f"select {_COLUMNS} from stored.trials t join stored.jobs j using (job_id) where {condition}"
    )
    rows = []
    while lot := cursor.fetchmany(_LOT):
        for found in lot:
            values = [*found, tuple(tags.pop(found[0], ())), suspects.pop(found[0], ())]
            values += [found[0] in reviewed, found[0] in doubted]
            values[_WORDS] = map(words.setdefault, found[_WORDS], found[_WORDS])
            rows.append(Row._make(values))
    return rows
