"""A job's folder, and the guard that keeps a changed configuration out of it."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from runner.files import write_json
from runner.variables import FINGERPRINT, fingerprint
from store.records import UserError
from store.text import one_line

MANIFEST = "stepgrid-job.json"
_LOCK = ".lock"

type Facts = Mapping[str, Any]


class JobFolder(BaseModel):
    """All but the path is kept in the folder's manifest."""

    path: Path = Field(default=Path(), exclude=True)
    id: str
    started_at: datetime
    fixed: dict[str, Any]
    """Must stay exactly as it is."""
    growing: dict[str, Any] = {}
    """May gain entries, as when tasks are added, but none may change."""

    @classmethod
    def at(cls, path: Path, fixed: Facts, growing: Facts, job_id: str | None = None) -> "JobFolder":
        """The job that is there, if it was made the same way, or else a new one. Nothing is written yet."""
        path = path.expanduser().resolve()
        job = _read(path) or cls(id=job_id or str(uuid4()), started_at=datetime.now(UTC), fixed=_plain(fixed))
        job.path = path
        job._refuse_changes(job.fixed, _plain(fixed))
        job._grow(growing)
        return job

    @property
    def seed(self) -> int:
        """Unless the user chose seeds, a second job is a fresh sample and no copy of the first."""
        return UUID(self.id).int % 2**30

    @contextmanager
    def held(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        lock, busy = FileLock(self.path / _LOCK), f"Another runner is at work in {self.path}."
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise UserError(f"{busy} Wait for it, or give another --job-name.") from None
        try:
            if (_read(self.path) or self).id != self.id:
                raise UserError(f"{busy} Run the command again.")
            self.remember({})
            yield
        finally:
            lock.release()

    def remember(self, facts: Facts) -> None:
        """Add what only became known later, such as the server's context window."""
        self._grow(facts)
        write_json(self.path / MANIFEST, self.model_dump(mode="json"))

    def trial(self, task: str, label: str, number: int = 1, *more: str) -> Path:
        """The same folder at every resume. Back ends name sandboxes after it, so no two jobs share a name."""
        unique = digest([self.id, task, label, *more])[:6]
        return self.path / f"{slug(task.split('/')[-1], 28)}__{slug(label, 16)}-{number}-{unique}"

    def _grow(self, facts: Facts) -> None:
        known, new = self.growing, _plain(facts)
        self._refuse_changes(new | known, known | new)
        known.update(new)

    def _refuse_changes(self, old: Facts, new: Facts) -> None:
        if changes := list(_changes(old, new)):
            more = f", and {len(changes) - 3} more" if len(changes) > 3 else ""
            raise UserError(
                f"{self.path} was started with another configuration: {'; '.join(changes[:3])}{more}.\n"
                "Go back to that one to resume, or give a new --job-name."
            )


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def slug(text: str, length: int) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", text).strip("-")[:length].rstrip("-") or "x"


def _plain(facts: Facts) -> dict[str, Any]:
    """As they will read back from the file."""
    return dict(json.loads(json.dumps(facts, default=str)))


def _read(path: Path) -> JobFolder | None:
    try:
        manifest = JobFolder.model_validate_json((path / MANIFEST).read_bytes())
    except FileNotFoundError:
        if any(not entry.name.startswith(".") for entry in path.glob("*")):
            raise UserError(f"{path} holds files and is no job of ours. Give another --job-name.") from None
        return None
    except ValueError:
        raise UserError(
            f"{path / MANIFEST} is damaged, so the job cannot go on. Give a new --job-name."
        ) from None
    variables = manifest.fixed.get("agent environment", {})
    for name, value in variables.items():
        if value is not None and not value.startswith(FINGERPRINT):  # Version 0.1.0 wrote the value itself.
            variables[name] = fingerprint(name, value)
    return manifest


def _changes(old: Facts, new: Facts, within: str = "") -> Iterator[str]:
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _changes(before, after, f"{within}{name} ")
        elif name not in old or name not in new:
            yield f"{within}{name} is {'new' if name in new else 'gone'}"
        elif before != after:
            was, now = (one_line(json.dumps(value), 24) for value in (before, after))
            yield f"{within}{name} was {was}, now {now}"
