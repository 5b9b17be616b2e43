"""Which stored trial, if any, a trial just read is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from store.db.database import Cursor
from store.db.selection import among
from store.readers.tree import exists
from store.records import Job
from store.writing.jobs import has_left
from store.writing.row_jobs import ROWS
from store.writing.rows import Parts, TrialRows
from store.writing.transcripts import Transcript


class KnownTrial:
    """A stored trial, or a reading that is about to become one."""

    def __init__(self, rows: TrialRows, fetch_steps: Callable[[], Parts] | None = None) -> None:
        row = rows.trial
        self.rows = rows
        self._fetch_steps = fetch_steps
        self.trial_id: int = row.get("trial_id", 0)
        self.key: str = row["key"]
        self.harbor_id: str | None = row["harbor_id"]
        self.path: str = row["path"]
        self.name: str = row["name"]
        self.digest: str | None = row["digest"]
        self.opening: str | None = row["opening"]
        self.size: int | None = None if rows.exported_from else row["size"]
        self.running: bool = row["running"]
        self.n_steps: int = row["n_steps"]
        self.exception: str | None = row["exception"]
        self.scored = row["reward"] is not None
        self.job_key = rows.job.key
        self.row_job = self.job_key if (self.job_key or "").startswith(ROWS) else None
        """Equal rows are one trial only within this."""
        self.exported_from = rows.exported_from
        self.overwritten = False
        """Its path now holds another run."""

    @property
    def slot(self) -> tuple[str | None, str]:
        """Harbor names a task's attempts alike, but for a random suffix."""
        return self.job_key, self.path.rpartition("__")[0]

    @property
    def is_gone(self) -> bool:
        return self.overwritten or not exists(self.path)

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript.of(self.steps_and_calls())

    def steps_and_calls(self) -> Parts:
        if self._fetch_steps:
            return self._fetch_steps()
        return {table: self.rows.parts[table] for table in ("steps", "calls")}

    def is_damaged_since(self, stored: "KnownTrial") -> bool:
        return self.rows.trial["problem"] not in (None, stored.rows.trial["problem"])


class TrialIndex:
    """The stored trials that some new readings could be, kept current as those are placed."""

    def __init__(self, cursor: Cursor, readings: Sequence[TrialRows]) -> None:
        self._by_id: dict[str | None, KnownTrial] = {}
        self._by_path: dict[str, KnownTrial] = {}
        self._by_digest: dict[tuple[str | None, str | None], KnownTrial] = {}
        self._by_name: dict[tuple[str | None, str], KnownTrial] = {}
        self._deleted: dict[tuple[str | None, str], dict[int, KnownTrial]] = defaultdict(dict)
        self._cut_off: dict[str | None, dict[int, KnownTrial]] = defaultdict(dict)
        for known in _candidates(cursor, readings):
            self.add(known)
            # A trial that ended in any other error is a result, which must outlive its folder.
            unfinished = not known.scored and (known.running or known.exception == "CancelledError")
            if unfinished and known.job_key and not exists(known.path):
                self._deleted[known.slot][known.trial_id] = known
            open_ended = not (known.harbor_id or known.row_job or known.scored or known.exception)
            if known.opening and open_ended and known.is_gone:
                self._cut_off[known.opening][known.trial_id] = known

    def add(self, known: KnownTrial) -> None:
        if not known.overwritten:
            self._by_path[known.path] = known
        if known.harbor_id:
            self._by_id[known.harbor_id] = known
        if known.digest:
            self._by_digest[known.row_job, known.digest] = known
        if known.job_key:
            self._by_name[known.job_key, known.name] = known

    def remove(self, known: KnownTrial) -> None:
        self._by_id.pop(known.harbor_id, None)
        self._by_digest.pop((known.row_job, known.digest), None)
        self._by_name.pop((known.job_key, known.name), None)
        self._deleted[known.slot].pop(known.trial_id, None)
        self._cut_off[known.opening].pop(known.trial_id, None)
        if self._by_path.get(known.path) is known:
            del self._by_path[known.path]

    def at(self, path: str) -> KnownTrial | None:
        return self._by_path.get(path)

    def match(self, new: KnownTrial) -> KnownTrial | None:
        """By Harbor's id, else by content that is the same or has grown. An export is its original."""
        if new.harbor_id in self._by_id:
            return self._by_id[new.harbor_id]
        original = self._by_path.get(new.exported_from or "")
        if original and not new.harbor_id and _is_export_of(new, original):
            return self._by_digest.get((original.row_job, new.digest)) or original
        here = self._by_path.get(new.path)
        if (
            here
            and here.row_job == new.row_job
            and not (here.harbor_id and new.harbor_id)
            and is_same_run(new, here)
        ):
            return here
        # Harbor gives the id at the end. Until then, the job's id and the name follow a trial elsewhere.
        namesake = self._by_name.get((new.job_key, new.name))
        if (
            namesake
            and namesake is not here
            and (namesake.running or new.running)
            and is_same_run(new, namesake)
        ):
            return namesake
        alike = self._by_digest.get((new.row_job, new.digest)) or self._by_digest.get((None, new.digest))
        return alike or self._grown_from(new)

    def displaced(self, new: KnownTrial, matched: KnownTrial | None) -> KnownTrial | None:
        """An unscored trial that gives way: a copy read while half made, or a run since done again."""
        if here := self._by_path.get(new.path):
            if here is matched or here.scored or here.row_job:
                return None
            retried = (here.running or here.harbor_id) and not here.exported_from
            return here if retried or new.transcript.covers(here.transcript) else None
        if matched or "__" not in new.path.rpartition("/")[2]:
            return None
        # Harbor resumes a job by deleting such trials, and running them again under new names.
        return next(iter(self._deleted[new.slot].values()), None)

    def _grown_from(self, new: KnownTrial) -> KnownTrial | None:
        """A log that was read before its end, and has since been moved."""
        earlier = [
            known
            for known in self._cut_off[new.opening].values()
            if known.n_steps <= new.n_steps
            and known.job_key in (None, new.job_key)
            # A trial's folder has its name wherever it lies, and a retry gets another.
            and (known.name == new.name or not known.running)
            and new.transcript.covers(known.transcript)
            and new.transcript != known.transcript
        ]
        return max(earlier, key=lambda known: known.n_steps, default=None)


def is_same_run(new: KnownTrial, stored: KnownTrial) -> bool:
    """Of two that share a place, and not an id."""
    if new.digest == stored.digest:
        return True
    if _starts_over(new, stored):
        return False
    now, before = new.transcript, stored.transcript
    if new.running or stored.running:
        return now.runs_like(before)
    damaged = new.is_damaged_since(stored) or stored.rows.trial["problem"] is not None
    return now.covers(before) or before.covers(now) or (damaged and new.opening == stored.opening is not None)


def _starts_over(new: KnownTrial, stored: KnownTrial) -> bool:
    """A run that was killed, or ended in an error, was begun again, and has not merely lost a file."""
    began, before = new.rows.trial["started_at"], stored.rows.trial["started_at"]
    if stored.running:
        if not (began and before and began > before):
            return False
        # Steps are compared with steps, since a result's times may be in another zone.
        first, last = new.transcript.began, stored.transcript.ended
        return new.n_steps < stored.n_steps or bool(first and last and before < last < min(first, began))
    return (
        new.running
        and bool(stored.exception and not stored.scored and not new.exception)
        and not 0 < new.n_steps == stored.n_steps
    )


def _is_export_of(export: KnownTrial, original: KnownTrial) -> bool:
    """Either may have grown since. A run that merely lies at the original's path is another."""
    return export.digest in (original.rows.trial["former_digests"] or ()) or (
        (not original.scored or is_richer(original, export))
        and export.transcript.runs_like(original.transcript)
    )


def has_moved(stored: KnownTrial, new: KnownTrial) -> bool:
    return new.path != stored.path and (
        stored.is_gone or has_left(new.rows.job, stored.path.rpartition("/")[0])
    )


def is_richer(new: KnownTrial, stored: KnownTrial) -> bool:
    return (
        new.n_steps > stored.n_steps
        or new.scored > stored.scored
        or bool(new.rows.trial["verifier_output"]) > bool(stored.rows.trial["verifier_output"])
        or (stored.running and bool(new.harbor_id))
    )


def _candidates(cursor: Cursor, readings: Sequence[TrialRows]) -> list[KnownTrial]:
    names = [rows.trial[name] for rows in readings for name in ("harbor_id", "path", "digest", "opening")]
    names += [rows.exported_from for rows in readings]
    names += [rows.trial["name"] for rows in readings if rows.trial["running"]]
    names += {rows.job.key for rows in readings}
    found = cursor.execute(
        """
        with names as (select unnest($1::text[])),
        matches as (
            select trial_id, path, harbor_id in (from names) or path in (from names) or digest in (from names)
                or job_id in (select job_id from stored.jobs where key in (from names))
                    and (name in (from names) or reward is null and (running or exception = 'CancelledError'))
                as near,
                harbor_id is null and reward is null and opening in (from names)
                    and job_id not in (select job_id from stored.jobs where starts_with(key, $2)) as alike
            from stored.trials where near or alike
        )
        select trial_id, path, near, s.stamp is null
        from matches left join stored.sources s using (trial_id, path)
        """,
        [[name for name in names if name], ROWS],
    ).fetchall()
    overwritten = {trial_id: lost for trial_id, path, near, lost in found if near or lost or not exists(path)}
    parts = _parts(cursor, list(overwritten), ("tests", "forks"))
    cursor.execute(
        "select j.name, j.path, j.key, details ->> 'exported_from', t.* from stored.trials t "
        f"join stored.jobs j using (job_id) where {among('trial_id', list(overwritten))} order by trial_id"
    )
    columns = [column[0] for column in cursor.description[4:]]
    candidates = []
    for name, path, key, exported_from, *values in cursor.fetchall():
        row = dict(zip(columns, values, strict=True))
        rows = TrialRows(Job(name, path, key), exported_from, row, parts[row["trial_id"]])
        candidates.append(known := KnownTrial(rows, partial(_steps_and_calls, cursor, row["trial_id"])))
        known.overwritten = overwritten[known.trial_id]
    return candidates


def _steps_and_calls(cursor: Cursor, trial_id: int) -> Parts:
    return _parts(cursor, [trial_id], ("steps", "calls"))[trial_id]


def _parts(cursor: Cursor, ids: Sequence[int], tables: Sequence[str]) -> dict[int, Parts]:
    parts: dict[int, Parts] = {trial_id: {table: [] for table in tables} for trial_id in ids}
    for table in tables if ids else ():
        for row in cursor.execute(f"from stored.{table} where {among('trial_id', ids)}").fetchall():
            parts[row[0]][table].append(row[1:])
    return parts
