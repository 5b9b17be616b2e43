"""Folders and files by path, on disk or inside an archive.

A source can hold many trials. Each has the source's path and then the member's, as in `job.zip/a`, so that
an archive is a folder to every reader. The system answers such a path with "not a directory", and only then
is an archive looked for.
"""

import errno
import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from store.readers.compression import ARCHIVE, SUFFIXES

if TYPE_CHECKING:
    from store.readers.archives import Archive, Member

type Entry = os.DirEntry[str] | Member
type Stat = os.stat_result | Member


def source_of(path: str) -> str | None:
    """The archive on disk that is, or holds, the path."""
    sources = (path[: suffix.end()] for suffix in ARCHIVE.finditer(path))
    return next(filter(os.path.isfile, sources), None)


def row_file_of(path: str) -> str | None:
    """The file on disk of which the path names one row."""
    file = path.rpartition("/")[0]
    return file if os.path.isfile(file) else None  # noqa: PTH113


def exists(path: str | os.PathLike[str]) -> bool:
    """A member of a file, be it an archive's or a line, counts as there while the file is."""
    try:
        return bool(os.lstat(path))
    except (OSError, ValueError) as error:
        return isinstance(error, NotADirectoryError)


def version(path: str) -> tuple[int, ...]:
    """Changes when the file, or the folder's list of names, does."""
    status = os.stat(source_of(path) or path)  # noqa: PTH116
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def archive(source: str) -> "Archive":
    return _archive(source, version(source))


@lru_cache(maxsize=1)
def _archive(source: str, version: tuple[int, ...]) -> "Archive":
    """Trials are found and read in the order of their paths, so one is enough."""
    from store.readers.archives import Archive  # Slow to load, and few imports need it.

    loaded = Archive(source)
    loaded.load()
    return loaded


def _member(path: str) -> "Member":
    path = posixpath.normpath(path)
    if (source := source_of(path)) and (member := archive(source).members.get(path)):
        return member
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


def entries(folder: str) -> Mapping[str, Entry]:
    try:
        with os.scandir(folder) as found:
            return {entry.name: entry for entry in found}
    except NotADirectoryError:
        return _member(folder).children or {}


def names(folder: str) -> list[str]:
    """Empty where there is no such folder to be read."""
    try:
        return sorted(entries(folder))
    except OSError:
        return []


def lstat(path: str) -> Stat:
    try:
        return os.lstat(path)
    except NotADirectoryError:
        return _member(path)


def holds(folder: str, name: str) -> bool:
    """The name itself, or a compressed copy."""
    for suffix in ("", *SUFFIXES):
        with suppress(OSError, ValueError):
            return bool(lstat(f"{folder}/{name}{suffix}"))
    return False


def is_folder(path: str) -> bool:
    try:
        return os.path.isdir(path) or _member(path).is_dir()  # noqa: PTH112
    except OSError:
        return False


def read(path: str, start: int, length: int) -> bytes:
    try:
        # The file may have become a pipe since it was listed.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except NotADirectoryError:
        return _member(path).data()[start : start + length]
    try:
        return os.pread(descriptor, length, start)
    finally:
        os.close(descriptor)
