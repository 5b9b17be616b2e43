"""What experiments and replays ask of the store."""

from collections.abc import Sequence
from pathlib import Path

from store.db.database import Store
from store.db.selection import among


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
