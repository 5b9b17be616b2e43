"""What a batch asks the store before it starts."""

from store.database import Store


def failed_tasks(store: Store, job_id: int) -> set[str]:
    """The tasks with an attempt that failed or errored."""
    rows = store.query(
        "select task from trials where job_id = ? and role = 'attempt' and outcome in ('failed', 'errored')",
        [job_id],
    )
    return {task for (task,) in rows}


def oracle_verdicts(store: Store, backend: str) -> dict[str, bool]:
    """For each task checksum whose reference solution was scored on this back end, whether it ever passed."""
    rows = store.query(
        """
        select task_checksum, bool_or(outcome = 'passed') from stored.trials
        where agent = 'oracle' and backend = ? and outcome in ('passed', 'failed') group by all
        """,
        [backend],
    )
    return dict(rows)
