"""Finding the trials under some paths. A trial's folder is listed, not read."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from store.readers import layout, loose
from store.readers.files import Files, located
from store.records import UserError

_NEVER_TRIALS = {".git", ".venv", "node_modules", "__pycache__", "__MACOSX"}
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z")


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    """The absolute folder or file."""
    stamp: str
    """Changes whenever anything that `read` uses changes."""
    size: int
    """Roughly the bytes that `read` will take in."""
    seems_oracle: bool = False


def discover(paths: Iterable[str | Path]) -> Iterator[Found]:
    """Each trial once, however the paths overlap."""
    folders, named = [], []
    # A glob names thousands of files in one folder.
    is_trial = cache(_is_trial)
    for given in paths:
        path = located(given)
        if not os.path.lexists(path):
            raise UserError(f"{given}: no such file or folder")
        if trial := _trial_around(path, is_trial):
            folders.append(trial)
        elif path.is_dir():
            folders.append(str(path))
        elif not _describes_job(path):
            named.append(str(path))
    seen: set[str] = set()
    yield from _loose(named, seen, named=True)
    for folder in folders:
        yield from _walk(folder, seen)


def refusal(path: Path) -> str | None:
    """Why a named path is not searched. `import *` names all sorts, which must not become trials."""
    try:
        path.stat()
    except OSError as error:
        return "no such file or folder" if isinstance(error, FileNotFoundError) else error.strerror
    if not path.is_file() or loose.could_be_log(path.name):
        return None
    if _describes_job(path) or _trial_around(path, _is_trial):
        return None
    if path.name.endswith(_ARCHIVES):
        return "an archive; unpack it and import the folder"
    return None if loose.log_files(str(path))[1] else loose.NO_TRAJECTORY


def _trial_around(path: Path, is_trial: Callable[[Path], bool]) -> str | None:
    """The trial whose own result, trajectory or log folder was named."""
    for depth, folder in reversed(list(enumerate(path.parents[: layout.MAX_DEPTH + 1], 1))):
        first = path.parts[-depth]
        # Artifacts can be a whole workspace, with jobs of its own.
        own = first in layout.PARTS and (first != "artifacts" or depth <= 4)
        if (own or (depth == 1 and path.is_file())) and is_trial(folder):
            return str(folder)
    return None


def _is_trial(folder: Path) -> bool:
    try:
        return layout.is_trial(str(folder), layout.entries(str(folder)))
    except OSError:
        return False


def _describes_job(path: Path) -> bool:
    """`import job/*` names these beside the trials."""
    return path.name in layout.JOB_FILES and layout.job_key(str(path.parent)) is not None


def _walk(root: str, seen: set[str]) -> Iterator[Found]:
    waiting = [root]
    keys: dict[str, str | None] = {}
    while waiting:
        folder = waiting.pop()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            inside = layout.entries(folder)
        except FileNotFoundError:
            continue
        except OSError as error:
            yield Found(folder, str(error.strerror), 0)
            continue
        if layout.is_trial(folder, inside):
            job = folder.rpartition("/")[0]
            if job not in keys:
                keys[job] = layout.job_key(job)
            yield _found(folder, layout.trial_files(folder, inside), keys[job] or "")
            continue
        children = [inside[name] for name in sorted(inside) if name not in _NEVER_TRIALS]
        logs = [str(located(entry.path)) for entry in children if loose.could_be_log(entry.name)]
        yield from _loose(logs, seen, named=False)
        waiting += filter(None, map(_subfolder, reversed(children)))


def _subfolder(entry: os.DirEntry[str]) -> str | None:
    """A link is followed only to a trial or a job, so that a stray one cannot bring in a whole disk."""
    if entry.is_dir(follow_symlinks=False):
        return entry.path
    if entry.is_symlink() and os.path.lexists(f"{entry.path}/{layout.RESULT}"):
        return os.path.realpath(entry.path)
    return None


def _loose(paths: list[str], seen: set[str], *, named: bool) -> Iterator[Found]:
    """Files outside trial folders. One that another continues or delegates to is part of that trial."""
    logs = {}
    for path in paths:
        if path not in seen:
            files, format = loose.log_files(path)
            if format or named or loose.named_as_log(path):
                logs[path] = files, {os.path.normpath(f"{files.folder}/{name}") for name in files.entries}
    # A file holds all that its parts hold, so the fullest come first and claim theirs.
    for path, (files, parts) in sorted(logs.items(), key=lambda log: -len(log[1][1])):
        if path not in seen:
            seen |= {path, *parts}
            yield _found(path, files)


def _found(path: str, files: Files, job_key: str = "") -> Found:
    size = sum(status.st_size for status in files.entries.values())
    return Found(path, files.stamp() + job_key, size, f"agent/{layout.ORACLE_LOG}" in files)
