"""What batches, experiments and replays ask the store about earlier runs."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from store.db.database import Store
from store.db.selection import among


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


def repeated_attempts(store: Store, folder: str) -> list[list[str]]:
    """The paths of the stored trials in a job's folder that are runs of one and the same planned attempt."""
    rows = store.query(
        "select path, setup, job_id, role, task, variant from trials "
        "where starts_with(path, ?) and role != 'branch'",
        [f"{folder}/"],
    )
    runs = defaultdict(list)
    for path, text, *place in rows:
        if "attempt" in (setup := json.loads(text)):
            runs[*place, str(setup["attempt"]), str(setup.get("script"))].append(path)
    return [paths for paths in runs.values() if len(set(paths)) > 1]


def replaced_jobs(store: Store, folder: str, key: str) -> list[int]:
    """The jobs that were in the folder before this one."""
    query = "select job_id from stored.jobs where path = ? and key is distinct from ? order by 1"
    return [job_id for (job_id,) in store.query(query, [folder, key])]


def episodes_by_game(store: Store, trial_ids: Sequence[int]) -> list[list[int]]:
    """The ids of the scored episodes, game by game in the order of their names."""
    rows = store.query(
        f"""
        select list(trial_id order by trial_id) from trials
        where {among("trial_id", trial_ids)} and starts_with(backend, 'alfworld') and reward is not null
        group by task, task_checksum order by task
        """
    )
    return [ids for (ids,) in rows]


def scored_paths(store: Store, job_folder: Path) -> set[str]:
    """The folders in this job whose stored trial has a verdict."""
    sql = "select path from trials where starts_with(path, ?) and reward is not null"
    return {path for (path,) in store.query(sql, [f"{job_folder}/"])}
