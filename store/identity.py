"""Which stored trial, if any, a trial just read is, and whether the new reading should replace it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from store.database import Cursor
from store.jobs import has_left
from store.records import Job
from store.rows import Rows
from store.selection import among

_COLUMNS = ("key", "harbor_id", "path", "name", "digest", "running", "n_steps", "exception", "given_window")


@dataclass(slots=True)
class Known:
    key: str
    harbor_id: str | None
    path: str
    name: str
    digest: str | None
    running: bool
    n_steps: int
    exception: str | None
    given_window: int | None
    job_key: str | None
    scored: bool
    verifier_spoke: bool
    exported_from: str | None
    trial_id: int = 0
    former_key: str | None = None
    """Its key until it moved or got an id, or the digest of a finished run that it was written over."""

    @classmethod
    def of(cls, rows: Rows) -> "Known":
        row = rows.trial
        return cls(
            job_key=rows.job.key,
            scored=row["reward"] is not None,
            verifier_spoke=bool(row["verifier_output"]),
            exported_from=rows.exported_from,
            **{name: row[name] for name in _COLUMNS},
        )

    @property
    def slot(self) -> tuple[str | None, str]:
        """Harbor names a task's attempts alike, but for a random suffix."""
        return self.job_key, self.path.rpartition("__")[0]


class Register:
    """The stored trials that some new readings could be, kept current as those are placed."""

    def __init__(self, cursor: Cursor, readings: Sequence[Rows]) -> None:
        self._by_id: dict[str | None, Known] = {}
        self._by_path: dict[str, Known] = {}
        self._by_digest: dict[str | None, Known] = {}
        self._by_name: dict[tuple[str | None, str], Known] = {}
        self._deleted: dict[tuple[str | None, str], dict[int, Known]] = {}
        names = [rows.trial[name] for rows in readings for name in ("harbor_id", "path", "digest")]
        names += [rows.exported_from for rows in readings]
        names += [rows.trial["name"] for rows in readings if rows.trial["running"]]
        names += {rows.job.key for rows in readings}
        found = cursor.execute(
            """
            with names as (select unnest(?::text[]))
            select trial_id from stored.trials
            where harbor_id in (from names) or path in (from names) or digest in (from names)
                or job_id in (select job_id from stored.jobs where key in (from names))
                    and (name in (from names) or reward is null and (running or exception = 'CancelledError'))
            """,
            [[name for name in names if name]],
        ).fetchall()
        for row in cursor.execute(
            f"""
            select {", ".join(_COLUMNS)}, (select key from stored.jobs j where j.job_id = t.job_id),
                reward is not null, verifier_output <> '', details ->> 'exported_from', trial_id, former_key
            from stored.trials t where {among("trial_id", [row[0] for row in found])} order by trial_id
            """
        ).fetchall():
            self.add(known := Known(*row))
            # A trial that ended in any other error is a result, which must outlive its folder.
            unfinished = not known.scored and (known.running or known.exception == "CancelledError")
            if unfinished and known.job_key and not os.path.lexists(known.path):
                self._deleted.setdefault(known.slot, {})[known.trial_id] = known

    def add(self, known: Known) -> None:
        self._by_path[known.path] = known
        if known.harbor_id:
            self._by_id[known.harbor_id] = known
        if known.digest:
            self._by_digest[known.digest] = known
        if known.job_key:
            self._by_name[known.job_key, known.name] = known

    def remove(self, known: Known) -> None:
        self._by_id.pop(known.harbor_id, None)
        self._by_digest.pop(known.digest, None)
        self._by_name.pop((known.job_key, known.name), None)
        self._deleted.get(known.slot, {}).pop(known.trial_id, None)
        if self._by_path.get(known.path) is known:
            del self._by_path[known.path]

    def at(self, path: str) -> Known | None:
        return self._by_path.get(path)

    def match(self, new: Known) -> Known | None:
        """By Harbor's id, else by path, else by identical content. An export is its original."""
        if new.harbor_id in self._by_id:
            return self._by_id[new.harbor_id]
        original = self._by_path.get(new.exported_from or "")
        # The original may have grown since. A scored trial there that merely differs is another run.
        if original and not new.harbor_id and (not original.scored or is_richer(original, new)):
            return self._by_digest.get(new.digest) or original
        here = self._by_path.get(new.path)
        if here and not (here.harbor_id and new.harbor_id) and not _starts_over(new, here):
            return here
        # Harbor gives the id at the end. Until then, the job's id and the name follow a trial elsewhere.
        namesake = self._by_name.get((new.job_key, new.name))
        if namesake and namesake is not here and (namesake.running or new.running):
            return namesake
        return self._by_digest.get(new.digest)

    def displaced(self, new: Known, matched: Known | None) -> Known | None:
        """An unscored trial that gives way: a copy read while half made, or a run since resumed."""
        if here := self._by_path.get(new.path):
            return here if here is not matched and not here.scored else None
        if matched or "__" not in new.path.rpartition("/")[2]:
            return None
        # Harbor resumes a job by deleting such trials, and running them again under new names.
        return next(iter(self._deleted.get(new.slot, {}).values()), None)


def _starts_over(new: Known, stored: Known) -> bool:
    """A run that ended in an error is under way again, and has not merely lost its result."""
    return (
        new.running
        and bool(stored.exception and not stored.scored and not new.exception)
        and not 0 < new.n_steps == stored.n_steps
    )


def has_moved(stored: Known, new: Known, job: Job) -> bool:
    return new.path != stored.path and (
        not os.path.lexists(stored.path) or has_left(job, stored.path.rpartition("/")[0])
    )


def is_richer(new: Known, stored: Known) -> bool:
    return (
        new.n_steps > stored.n_steps
        or new.scored > stored.scored
        or new.verifier_spoke > stored.verifier_spoke
        or (stored.running and bool(new.harbor_id))
    )


def is_poorer(new: Known, stored: Known, *, damaged: bool) -> bool:
    """Files that were deleted or broken since must not take away what the store has."""
    if stored.running and not damaged:
        return False
    shorter = new.n_steps < stored.n_steps and new.digest != stored.digest
    return (
        (shorter and (damaged or bool(stored.harbor_id) or not new.n_steps))
        or (bool(stored.harbor_id) and not new.harbor_id)
        or (stored.scored and not new.scored)
        or (stored.verifier_spoke and not new.verifier_spoke)
    )
