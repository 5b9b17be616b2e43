"""Finding the trials whose findings are out of date, and reviewing them again from the store alone."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from store.db.database import Cursor, Store
from store.db.schema import append
from store.db.selection import among
from store.queries.trials import fetch_trials
from store.records import TESTS_RAN, StoredTrial
from store.writing.rows import HISTORY, TrialRows, parts_of
from store.writing.saving import replace_trials

type TaskVersion = tuple[str | None, str | None]
"""A task's checksum and the back end."""
type State = dict[str, Any]
"""The columns that say how a trial was reviewed, and show whether it was written since."""

_STATE = ("revision", "rules_version", "oracle_failed", "given_window", "job_id", *HISTORY)

_BROKEN_TASKS = """
    select task_checksum, backend from stored.trials
    where (role = 'oracle' or agent = 'oracle') and task_checksum is not null group by all
    having bool_or(outcome = 'failed' and exception is distinct from 'CancelledError')
        and not bool_or(outcome = 'passed')
"""

EMPTY_VERDICT = "empty_verdict"
# That rule either finds a pass that ran no test or leaves it unjudged, and says nothing of any other pass.
_UNTESTED = f"""
    select trial_id, key, task_checksum, job_id, task,
        trial_id in (select trial_id from stored.findings where tag = '{EMPTY_VERDICT}') as found
    from stored.trials
    where outcome = 'passed' and (found or not_judged['{EMPTY_VERDICT}'] like 'no test ran%')
"""
# Without a checksum, only the same job is sure to have run the same version.
_VERSION = "coalesce(task_checksum, job_id || '/' || task)"


def _untested_passes(store: Store) -> list[tuple[int, str, bool, bool]]:
    """Each one's id and key, whether that is a finding now, and whether its task version's tests ever ran."""
    untested = store.query(f"select trial_id, key, found, {_VERSION} from ({_UNTESTED})")
    if not untested:
        return []
    rows = store.query(
        f"""
        select distinct {_VERSION} as version from stored.trials
        where version in (select unnest(?::text[])) and trial_id not in (select unnest(?::integer[]))
            and (trial_id in (select trial_id from stored.tests where status in ('passed', 'failed'))
                or regexp_matches(verifier_output, ?))
        """,
        [[row[3] for row in untested], [row[0] for row in untested], TESTS_RAN],
    )
    tested = {version for (version,) in rows}
    return [(trial_id, key, found, version in tested) for trial_id, key, found, version in untested]


def tested_elsewhere(store: Store) -> frozenset[str]:
    return frozenset(key for _, key, _, tested in _untested_passes(store) if tested)


def broken_tasks(store: Store) -> frozenset[TaskVersion]:
    """Where the reference solution was scored and failed, and never passed."""
    return frozenset((checksum, backend) for checksum, backend in store.query(_BROKEN_TASKS))


def stale_trials(store: Store, rules_version: str) -> list[int]:
    """Reviewed by other rules or settings, or before another trial that bears on them came or went."""
    rows = store.query(
        f"""
        select trial_id from stored.trials t
        left join ({_BROKEN_TASKS}) b
            on b.task_checksum = t.task_checksum and b.backend is not distinct from t.backend
        where rules_version <> ?
            or (outcome in ('failed', 'errored') and oracle_failed <> (b.task_checksum is not null))
        """,
        [rules_version],
    )
    overtaken = (trial_id for trial_id, _, found, tested in _untested_passes(store) if found != tested)
    return sorted({*(row[0] for row in rows), *overtaken})


def text_sizes(store: Store, ids: Sequence[int]) -> dict[int, int]:
    """Roughly the bytes that each of these trials takes once loaded."""
    rows = store.query(
        f"""
        select trial_id, sum(size) from (
            select trial_id, strlen(verifier_output) as size from stored.trials
            union all select trial_id, strlen(message) + strlen(reasoning) from stored.steps
            union all select trial_id, strlen(arguments) + coalesce(strlen(output), 0) from stored.calls
            union all select trial_id, strlen(content) from stored.files
        ) where {among("trial_id", ids)} group by all order by trial_id
        """
    )
    return dict(rows)


def set_window(store: Store, ids: Sequence[int], window: int) -> None:
    """Give the trials a context window, which leaves their findings stale."""
    with store.writing() as cursor:
        cursor.execute(
            f"update stored.trials set given_window = ?, rules_version = '' where {among('trial_id', ids)}",
            [window],
        )


def keep_rules(store: Store, rows: list[tuple[object, ...]], *, always: bool) -> None:
    """`rows` are those of the `rules` view, by id."""
    if always or store.query("from stored.rules order by rule") != rows:
        with store.writing() as cursor:
            cursor.execute("delete from stored.rules")
            append(cursor, "rules", rows)


def review_again(
    store: Store, review: Callable[[list[tuple[StoredTrial, State]]], list[TrialRows]], ids: Sequence[int]
) -> dict[int, tuple[State, TrialRows]]:
    """This only reads, so that many processes can do it at once."""
    with store.reading() as cursor:
        states, trials = _states(cursor, ids), fetch_trials(cursor, ids)
    renewed, stale = {}, [(stored, states[stored.trial_id]) for stored in trials]
    for (stored, state), rows in zip(stale, review(stale), strict=True):
        before = parts_of(stored.trial, stored.review)
        rows.trial |= {name: state[name] for name in ("job_id", *HISTORY)}
        # If unchanged tables were written again, the file would grow by their size at each change of a rule.
        rows.parts = {table: part for table, part in rows.parts.items() if part != before[table]}
        renewed[stored.trial_id] = state, rows
    return renewed


def save_renewed(store: Store, renewed: Mapping[int, tuple[State, TrialRows]]) -> None:
    """A trial that was written meanwhile is left alone, so that it is never put back to an older state."""
    with store.writing() as cursor:
        now = _states(cursor, list(renewed))
        fresh = {trial_id: rows for trial_id, (state, rows) in renewed.items() if now.get(trial_id) == state}
        replace_trials(cursor, fresh, list(fresh))


def _states(cursor: Cursor, ids: Sequence[int]) -> dict[int, State]:
    cursor.execute(f"select trial_id, {', '.join(_STATE)} from stored.trials where {among('trial_id', ids)}")
    return {trial_id: dict(zip(_STATE, row, strict=True)) for trial_id, *row in cursor.fetchall()}
