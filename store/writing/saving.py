"""Writing trials into the store, and taking them out."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path

from store.db.database import MEMORY_MB, Cursor, Store
from store.db.schema import append
from store.db.selection import among, sql_text
from store.db.tables import PART_TABLES
from store.writing.identity import KnownTrial, TrialIndex, has_moved, is_richer, is_same_run
from store.writing.jobs import JobIndex
from store.writing.labels import link_labels
from store.writing.losses import losses, restore_lost
from store.writing.rows import Reading, TrialRows
from store.writing.sources import doubt_copies

_BESIDE_REVIEW = ("answers", "replies", "replays")
"""Tables that a new review leaves alone, and that go with their trial."""


class Saved(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    KEPT = "kept"
    """The files differ from the stored trial and add nothing to it, so it stays."""


def save(store: Store, readings: Sequence[Reading]) -> list[Saved]:
    """Store the readings in one transaction, and say what became of each."""
    # DuckDB holds a value several times over while it compresses it.
    memory_mb = MEMORY_MB + 8 * (max(reading.size for reading in readings) // 2**20)
    with store.writing(memory_mb=memory_mb) as cursor:
        placing = _Placing(cursor, readings)
        results = [placing.place(reading) for reading in readings]
        placing.write()
    return results


def replace_trials(cursor: Cursor, trials: Mapping[int, TrialRows], stored: Sequence[int]) -> None:
    """Write each trial's rows together, in place of those of the ids in `stored`.

    A table that a trial's parts leave out keeps the rows that it has.
    """
    _delete(cursor, stored, ["trials"])
    for table in PART_TABLES:
        _delete(cursor, [old for old in stored if old not in trials or table in trials[old].parts], [table])
    if not trials:
        return
    revision = _next_revision(cursor)
    whole = ((trial_id, revision, *rows.trial.values()) for trial_id, rows in trials.items())
    append(cursor, "trials", whole, ["trial_id", "revision", *next(iter(trials.values())).trial])
    for table in PART_TABLES:
        parts = ((trial_id, *row) for trial_id, rows in trials.items() for row in rows.parts.get(table, ()))
        append(cursor, table, parts)


def held_in_full(store: Store, readings: Sequence[Reading]) -> set[int]:
    """The stored trials that these readings could restore whole. An export may be masked, so it cannot."""
    with store.reading() as cursor:
        index = TrialIndex(cursor, [reading.rows for reading in readings])
        return {
            stored.trial_id
            for new in map(_known, readings)
            if (stored := index.match(new))
            and (stored.exported_from or not new.exported_from)
            and not losses(new, stored)
        }


def remove_jobs(store: Store, job_ids: Sequence[int]) -> int:
    """The number of trials removed."""
    return _remove(store, among("job_id", job_ids))


def remove_trial_at(store: Store, folder: Path) -> None:
    _remove(store, f"path = {sql_text(folder)}")


def _remove(store: Store, condition: str) -> int:
    """The trials' labels stay, and return if the trials do."""
    with store.writing() as cursor:
        found = cursor.execute(f"select trial_id from stored.trials where {condition}")
        ids = [row[0] for row in found.fetchall()]
        _delete(cursor, ids, ("trials", "sources", *_BESIDE_REVIEW, *PART_TABLES))
        cursor.execute(f"update stored.labels set trial_id = null where {among('trial_id', ids)}")
        _drop_empty_jobs(cursor)
        _next_revision(cursor)
    return len(ids)


class _Placing:
    """One transaction's decisions about which reading is which trial."""

    def __init__(self, cursor: Cursor, readings: Sequence[Reading]) -> None:
        self._cursor = cursor
        self._index = TrialIndex(cursor, [reading.rows for reading in readings])
        self._jobs = JobIndex(cursor)
        self._trials: dict[int, TrialRows] = {}
        self._outdated: list[int] = []
        self._sources: dict[str, tuple[str, int]] = {}
        self._overwritten: dict[int, str] = {}
        self._displaced: list[tuple[int, int, bool]] = []
        [(self._last_id,)] = cursor.execute("select last_trial_id from stored.counters").fetchall()

    def place(self, reading: Reading) -> Saved:
        new = _known(reading)
        stored = self._index.match(new)
        displaced = self._index.displaced(new, stored)
        before = self._index.at(new.path)
        if stored is None:
            self._last_id = new.trial_id = self._last_id + 1
            self._take(new)
            saved = Saved.NEW
        else:
            new.trial_id = stored.trial_id
            saved = self._update(stored, new)
        if before and not before.running and before.digest != new.digest and saved is not Saved.KEPT:
            self._overwritten[before.trial_id] = new.path
        if before and before is not stored:
            before.overwritten = True
        if displaced:
            self._outdate(displaced)
            same_run = displaced.path == new.path and not displaced.harbor_id and is_same_run(new, displaced)
            self._displaced.append((displaced.trial_id, new.trial_id, same_run))
        self._sources[new.path] = (reading.stamp, new.trial_id)
        return saved

    def write(self) -> None:
        cursor = self._cursor
        self._jobs.write()
        replace_trials(cursor, self._trials, self._outdated)
        cursor.execute(f"update stored.counters set last_trial_id = {self._last_id}")
        cursor.execute(
            "delete from stored.sources where path in (select unnest(?::text[]))", [list(self._sources)]
        )
        append(cursor, "sources", ((path, *source) for path, source in self._sources.items()))
        if self._overwritten:
            doubt_copies(cursor, self._overwritten)
        for old, heir, same_run in self._displaced:
            self._hand_over(old, heir, same_run)
        if self._outdated:
            _drop_empty_jobs(cursor)
        link_labels(cursor)

    def _hand_over(self, old: int, heir: int, same_run: bool) -> None:
        """A half-made copy's labels go to the whole trial. Another run's labels do not."""
        _delete(self._cursor, [old], _BESIDE_REVIEW)
        for table, trial_id in (("sources", heir), ("labels", heir if same_run else None)):
            self._cursor.execute(
                f"update stored.{table} set trial_id = ? where trial_id = ?", [trial_id, old]
            )

    def _update(self, stored: KnownTrial, new: KnownTrial) -> Saved:
        moved, same = has_moved(stored, new), new.digest == stored.digest
        richer = is_richer(new, stored)
        # An export may be masked, so it gives way to its original unless it holds more.
        if new.exported_from and not stored.exported_from and not richer:
            return Saved.UNCHANGED
        if new.running and new.path != stored.path and not (stored.running and (moved or richer)):
            return Saved.UNCHANGED  # A copy that was made earlier, or is still on its way.
        lost = losses(new, stored)
        gains = richer and not (lost.steps and new.n_steps > stored.n_steps)
        # With no size on record, the trial may be from older readers, whose mistakes should not stay.
        if lost.result or (lost and not (gains or (same and stored.size is None))):
            return Saved.KEPT
        unmasks = bool(stored.exported_from) and not new.exported_from
        alike = same or (new.n_steps == stored.n_steps and (stored.running or not stored.harbor_id))
        # A copy replaces the trial only if it adds to it.
        if new.path != stored.path and not (richer or (moved and alike) or unmasks):
            return Saved.UNCHANGED if same else Saved.KEPT
        if lost:
            restore_lost(new, stored, lost)
        _inherit(new, stored)
        self._outdate(stored)
        self._take(new)
        if lost and not gains:
            return Saved.KEPT
        return Saved.UNCHANGED if same and not (moved or unmasks or richer) else Saved.UPDATED

    def _outdate(self, stored: KnownTrial) -> None:
        self._index.remove(stored)
        self._trials.pop(stored.trial_id, None)
        self._outdated.append(stored.trial_id)

    def _take(self, new: KnownTrial) -> None:
        new.rows.trial["job_id"] = self._jobs.id_of(new.rows.job)
        self._trials[new.trial_id] = new.rows
        self._index.add(new)


def _known(reading: Reading) -> KnownTrial:
    reading.rows.trial["size"] = reading.size
    return KnownTrial(reading.rows)


def _inherit(new: KnownTrial, stored: KnownTrial) -> None:
    """What no file says: the names under which labels may know the trial, and a window that was given."""
    row, before = new.rows.trial, stored.rows.trial
    row["former_key"] = before["former_key"] if new.key == stored.key else stored.key
    row["former_digests"] = before["former_digests"]
    if stored.digest not in (None, new.digest) and not stored.harbor_id:
        row["former_digests"] = [*(before["former_digests"] or ()), stored.digest]
    if before["given_window"] and not row["given_window"]:
        row |= {"given_window": before["given_window"], "rules_version": ""}


def _next_revision(cursor: Cursor) -> int:
    cursor.execute("update stored.counters set last_revision = last_revision + 1 returning last_revision")
    return int(cursor.fetchall()[0][0])


def _delete(cursor: Cursor, ids: Sequence[int], tables: Sequence[str]) -> None:
    for table in tables if ids else ():
        cursor.execute(f"delete from stored.{table} where {among('trial_id', ids)}")


def _drop_empty_jobs(cursor: Cursor) -> None:
    cursor.execute("delete from stored.jobs where job_id not in (select job_id from stored.trials)")
