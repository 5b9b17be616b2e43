"""From the jobs that a person types to those of the store."""

import os
from collections.abc import Iterable
from pathlib import Path

from store.db.database import Store
from store.db.selection import under
from store.queries.names import Ambiguous, find_job
from store.records import UserError


def find_jobs(store: Store, names: Iterable[str]) -> list[int]:
    """A folder that is no job stands for the jobs below it, as it does for `runner import`."""
    return list(dict.fromkeys(job_id for name in names for job_id in _jobs(store, name)))


def _jobs(store: Store, name: str) -> list[int]:
    try:
        return [find_job(store, name)]
    except UserError as error:
        if isinstance(error, Ambiguous) or not name or not Path(name).is_dir():
            raise
    below, folders = under("path", [os.path.realpath(name)])
    if not (rows := store.query(f"select job_id from stored.jobs where {below} order by 1", folders)):
        raise UserError(f"The store holds no job from {name}. `runner import {name}` adds what is there.")
    return [job_id for (job_id,) in rows]
