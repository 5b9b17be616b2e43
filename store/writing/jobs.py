"""Which stored job a trial's folder belongs to."""

from dataclasses import astuple

from store.db.database import Cursor
from store.db.schema import append
from store.db.selection import among
from store.readers.layout import job_key
from store.readers.tree import exists
from store.records import Job


def has_left(job: Job, folder: str) -> bool:
    """The folder is gone, or the job was put aside and another has taken its name."""
    return job.path != folder and (
        not exists(folder) or (bool(job.key) and job_key(job.path) == job.key != job_key(folder))
    )


class JobIndex:
    """The store's jobs during one transaction. A job is known by its own id, else by its folder."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._jobs: dict[int, Job] = {}
        self._by_key: dict[str | None, int] = {}
        self._by_path: dict[str, int] = {}
        self._changed: set[int] = set()
        [(self._last_id,)] = cursor.execute("select last_job_id from stored.counters").fetchall()
        for job_id, *job in cursor.execute(
            "select job_id, name, path, key from stored.jobs order by 1"
        ).fetchall():
            self._note(job_id, Job(*job))

    def id_of(self, job: Job) -> int:
        job_id = self._by_key.get(job.key) or self._at_same_path(job)
        if job_id is None:
            job_id = self._last_id = self._last_id + 1
        elif not self._is_news(self._jobs[job_id], job):
            return job_id
        self._note(job_id, job)
        self._changed.add(job_id)
        return job_id

    def write(self) -> None:
        if not self._changed:
            return
        self._cursor.execute(f"delete from stored.jobs where {among('job_id', list(self._changed))}")
        jobs = ((job_id, *astuple(self._jobs[job_id])) for job_id in sorted(self._changed))
        append(self._cursor, "jobs", jobs, ["job_id", "name", "path", "key"])
        self._cursor.execute("update stored.counters set last_job_id = ?", [self._last_id])

    def _at_same_path(self, job: Job) -> int | None:
        job_id = self._by_path.get(job.path)
        return None if job_id and job.key and self._jobs[job_id].key else job_id

    @staticmethod
    def _is_news(stored: Job, job: Job) -> bool:
        """The job has got its id since, or has moved."""
        return bool(job.key and not stored.key) or has_left(job, stored.path)

    def _note(self, job_id: int, job: Job) -> None:
        if (before := self._jobs.get(job_id)) and self._by_path.get(before.path) == job_id:
            del self._by_path[before.path]
        self._jobs[job_id] = job
        self._by_path[job.path] = job_id
        if job.key:
            self._by_key[job.key] = job_id
