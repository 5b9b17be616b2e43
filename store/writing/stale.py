"""Finding the trials whose findings are out of date, and reviewing them again from the store alone."""

from collections.abc import Callable, Sequence

from store.db.database import Store
from store.db.selection import among
from store.queries.trials import fetch_trials
from store.records import StoredTrial, Trial
from store.writing.rows import HISTORY, Rows, parts_of
from store.writing.saving import replace_trials

type TaskVersion = tuple[str | None, str | None]
"""A task's checksum and the back end."""

_BROKEN_TASKS = """
    select task_checksum, backend from stored.trials
    where (role = 'oracle' or agent = 'oracle') and task_checksum is not null group by all
    having bool_or(outcome = 'failed' and exception is distinct from 'CancelledError')
        and not bool_or(outcome = 'passed')
"""


def broken_tasks(store: Store) -> frozenset[TaskVersion]:
    """Where the reference solution was scored and failed, and never passed."""
    return frozenset((checksum, backend) for checksum, backend in store.query(_BROKEN_TASKS))


def stale_trials(store: Store, rules_version: str) -> list[int]:
    """Reviewed by other rules or settings, or before an oracle that bears on them came or went."""
    rows = store.query(
        f"""
        select trial_id from stored.trials t
        left join ({_BROKEN_TASKS}) b
            on b.task_checksum = t.task_checksum and b.backend is not distinct from t.backend
        where rules_version <> ?
            or (outcome in ('failed', 'errored') and oracle_failed <> (b.task_checksum is not null))
        order by trial_id
        """,
        [rules_version],
    )
    return [row[0] for row in rows]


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


def renew(store: Store, ids: Sequence[int], review: Callable[[Trial], Rows]) -> None:
    """One transaction, so that a trial which grows meanwhile is never put back to an older state."""
    with store.writing() as cursor:
        cursor.execute(
            f"select trial_id, {', '.join(HISTORY)} from stored.trials where {among('trial_id', ids)}"
        )
        history = {row[0]: dict(zip(HISTORY, row[1:], strict=True)) for row in cursor.fetchall()}
        renewed = {}
        for stored in fetch_trials(cursor, ids):
            rows = renewed[stored.trial_id] = review(stored.trial)
            rows.trial |= {"job_id": stored.job_id, **history[stored.trial_id]}
            for table in _unchanged_tables(stored, rows):
                del rows.parts[table]
        replace_trials(cursor, renewed, ids)


def _unchanged_tables(stored: StoredTrial, rows: Rows) -> list[str]:
    """These are not written again, since the file would grow by their size at each change of the rules."""
    before = parts_of(stored.trial, stored.review)
    # The findings as loaded lack any tag that these rules do not know.
    return [table for table, old in before.items() if old == rows.parts[table] and table != "findings"]
