"""Which stored trial, if any, a trial just read is, and whether the new reading should replace it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from store.database import Cursor
from store.rows import Rows
from store.selection import among


@dataclass(slots=True)
class Known:
    trial_id: int
    key: str
    former_key: str | None
    harbor_id: str | None
    path: str
    digest: str | None
    running: bool
    n_steps: int
    scored: bool
    verifier_spoke: bool
    exported_from: str | None

    @classmethod
    def of(cls, rows: Rows) -> "Known":
        row = rows.trial
        return cls(
            trial_id=0,
            former_key=None,
            scored=row["reward"] is not None,
            verifier_spoke=bool(row["verifier_output"]),
            exported_from=rows.exported_from,
            **{name: row[name] for name in ("key", "harbor_id", "path", "digest", "running", "n_steps")},
        )


class Register:
    """The stored trials that some new readings could be, kept current as those are placed."""

    def __init__(self, cursor: Cursor, readings: Sequence[Rows]) -> None:
        self._by_id: dict[str | None, Known] = {}
        self._by_path: dict[str, Known] = {}
        self._by_digest: dict[str | None, Known] = {}
        names = [rows.trial[name] for rows in readings for name in ("harbor_id", "path", "digest")]
        names += [rows.exported_from for rows in readings]
        found = cursor.execute(
            """
            with names as (select unnest(?::text[]))
            select trial_id from stored.trials
            where harbor_id in (from names) or path in (from names) or digest in (from names)
            """,
            [[name for name in names if name]],
        ).fetchall()
        for row in cursor.execute(
            f"""
            select trial_id, key, former_key, harbor_id, path, digest, running, n_steps, reward is not null,
                verifier_output <> '', details ->> 'exported_from'
            from stored.trials where {among("trial_id", [row[0] for row in found])} order by trial_id
            """
        ).fetchall():
            self.add(Known(*row))

    def add(self, known: Known) -> None:
        self._by_path[known.path] = known
        if known.harbor_id:
            self._by_id[known.harbor_id] = known
        if known.digest:
            self._by_digest[known.digest] = known

    def remove(self, known: Known) -> None:
        self._by_id.pop(known.harbor_id, None)
        self._by_digest.pop(known.digest, None)
        if self._by_path.get(known.path) is known:
            del self._by_path[known.path]

    def match(self, new: Known) -> Known | None:
        """By Harbor's id, else by path, else by identical content. An export is its original."""
        if new.harbor_id in self._by_id:
            return self._by_id[new.harbor_id]
        if new.exported_from in self._by_path and not new.harbor_id:
            return self._by_digest.get(new.digest) or self._by_path[new.exported_from]
        here = self._by_path.get(new.path)
        if here and not (here.harbor_id and new.harbor_id):
            return here
        return self._by_digest.get(new.digest)

    def displaced(self, new: Known, matched: Known | None) -> Known | None:
        """Another, unscored trial at the same path: a copy read while half made, or a run since resumed."""
        here = self._by_path.get(new.path)
        return here if here and here is not matched and not here.scored else None


def has_moved(stored: Known, new: Known) -> bool:
    return new.path != stored.path and not Path(stored.path).exists()


def is_richer(new: Known, stored: Known) -> bool:
    return (
        new.n_steps > stored.n_steps
        or new.scored > stored.scored
        or new.verifier_spoke > stored.verifier_spoke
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
