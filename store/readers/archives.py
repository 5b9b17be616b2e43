"""An archive as folders and files, from one pass over it.

A compressed tar cannot be read out of order. So the members that could be logs are kept in memory, each
compressed by itself, and nothing is written to disk.
"""

import io
import os
import posixpath
import re
import stat
import sys
import tarfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from store.readers.compression import (
    LFS_CAUSE,
    LFS_POINTER,
    MAX_BYTES,
    allowed_unpacked,
    damage,
    is_archive,
    plain_name,
    unpacking,
)

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

MAX_KEPT = 10**9
MAX_MEMBERS = 2_000_000
MAX_NESTING = 2
MAX_NAME = 1024

_READ = (".json", ".jsonl", ".ndjson", ".traj", ".txt", ".eval", ".parquet")
# Terminal-Bench 1 has its steps only in the episodes' prompts and replies.
_NEVER_READ = re.compile(r"(?<!/agent-logs)/episode-|/debug\.json|/node_modules/|/\.git/|/\.venv/|/\._")


class _PastLimit(Exception):
    pass


@dataclass(slots=True)
class Member:
    """Stands in for both `os.DirEntry` and `os.stat_result`."""

    path: str
    st_mode: int = stat.S_IFREG
    st_size: int = 0
    st_mtime_ns: int = 0
    st_ctime_ns: int = 0
    packed: bytes = b""
    refused: str | None = None
    last: bool = False
    """A damaged archive breaks off in or after this."""
    children: dict[str, "Member"] | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.children is not None

    def is_symlink(self) -> bool:
        return False

    def data(self) -> bytes:
        if self.refused:
            raise OSError(0, self.refused)
        return zstd.decompress(self.packed)


@dataclass(slots=True)
class Archive:
    path: str
    members: dict[str, Member] = field(default_factory=dict)
    """By path, which begins with the archive's own."""
    problems: list[tuple[str, str]] = field(default_factory=list)
    """The path of the archive, or of one inside it, and why it was not read to its end."""
    _allowed: int = 0
    _unpacked: int = 0
    _kept: int = 0
    _latest: Member | None = None

    def load(self) -> None:
        self.members[self.path] = Member(self.path, stat.S_IFDIR, children={})
        try:
            with Path(self.path).open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                self._allowed = allowed_unpacked(size)
                self._read(file, self.path, 0)
        except _PastLimit as error:
            self._break_off(self.path, f"past the limit of {error}")
        except OSError as error:
            self._break_off(self.path, damage(error))

    def _read(self, file: IO[bytes], root: str, depth: int) -> None:
        start = file.read(len(LFS_POINTER))
        file.seek(0)
        if start == LFS_POINTER or not start:
            self.problems.append((root, LFS_CAUSE if start else "the file is empty"))
            return
        try:
            if root.lower().endswith(".zip"):
                self._read_zip(file, root, depth)
            else:
                self._read_tar(file, root, depth)
        except _PastLimit:
            raise
        except Exception as error:
            self._break_off(root, damage(error))

    def _read_zip(self, file: IO[bytes], root: str, depth: int) -> None:
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                # Windows tools write backslashes.
                name = info.filename.replace("\\", "/")
                if name.endswith("/"):
                    self._folder(self._path(root, name))
                    continue
                member = self._add(root, name, info.file_size, _zip_time(info.date_time))
                if stat.S_ISLNK(info.external_attr >> 16):
                    member.refused = "a link in an archive, not followed"
                elif info.flag_bits & 1:
                    member.refused = "encrypted"
                else:
                    try:
                        self._keep(member, lambda: archive.open(info), depth)  # noqa: B023
                    except _PastLimit:
                        raise
                    except Exception as error:
                        member.refused = damage(error)

    def _read_tar(self, file: IO[bytes], root: str, depth: int) -> None:
        stream = _Watched(unpacking(file))
        with tarfile.open(fileobj=stream, mode="r:") as archive:  # type: ignore[call-overload]
            while info := archive.next():
                archive.members.clear()
                self._count(info.offset_data - info.offset)
                if info.isdir():
                    self._folder(self._path(root, info.name))
                    continue
                member = self._add(root, info.name, info.size, int(info.mtime))
                if info.isreg():
                    self._keep(member, lambda: archive.extractfile(info), depth)
                elif (
                    info.islnk()
                    and (twin := self.members.get(self._path(root, info.linkname)))
                    and not twin.is_dir()
                ):
                    self._count(twin.st_size)
                    self._place(replace(twin, path=member.path))
                else:
                    member.refused = (
                        "a link in an archive, not followed" if info.issym() else "not a regular file"
                    )
        # tarfile takes a missing or broken header for the end. The real end is a block of zeros.
        if stream.block != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        # The checksum comes after the padding.
        stream.file.read(2**20)

    def _keep(self, member: Member, opened: Callable[[], IO[bytes]], depth: int) -> None:
        inner = member.path.removeprefix(self.path)
        nested = is_archive(member.name) and "/artifacts/" not in inner
        if not (nested or plain_name(inner).endswith(_READ)) or _NEVER_READ.search(inner):
            member.refused = "not read from an archive"
        elif nested and depth >= MAX_NESTING:
            member.refused = f"archives are nested past the limit of {MAX_NESTING}"
        elif member.st_size > (limit := MAX_KEPT if nested else MAX_BYTES):
            member.refused = f"{member.st_size / 1e6:,.0f} MB is past the limit of {limit / 1e6:,.0f} MB"
        else:
            member.refused = "cut off"
            with opened() as file:
                data = file.read(member.st_size)
            member.refused = None
            if nested:
                member.st_mode, member.children = stat.S_IFDIR, {}
                self._read(io.BytesIO(data), member.path, depth + 1)
            else:
                member.packed = zstd.compress(data, 1)
                self._hold(len(member.packed))

    def _add(self, root: str, name: str, size: int, seconds: int) -> Member:
        self._count(max(size, 0))
        self._latest = Member(self._path(root, name), st_size=size, st_mtime_ns=seconds * 10**9)
        return self._place(self._latest)

    def _path(self, root: str, name: str) -> str:
        """No name leads out of the archive."""
        if len(name) > MAX_NAME:
            raise _PastLimit(f"{MAX_NAME:,} characters in a name")
        return root + posixpath.normpath("/" + name.lstrip("/")).rstrip("/")

    def _place(self, member: Member) -> Member:
        if len(self.members) >= MAX_MEMBERS:
            raise _PastLimit(f"{MAX_MEMBERS:,} members")
        if member.path != self.path:
            self._hold(len(member.path))
            self._folder(member.path.rpartition("/")[0])[member.name] = self.members[member.path] = member
        return member

    def _folder(self, path: str) -> dict[str, Member]:
        """Archives need not list their folders."""
        folder = self.members.get(path)
        if folder and folder.children is not None:
            return folder.children
        children: dict[str, Member] = {}
        self._place(Member(path, stat.S_IFDIR, children=children))
        return children

    def _count(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self._allowed:
            raise _PastLimit(f"{self._allowed / 1e9:,.0f} GB unpacked, for an archive of its size")

    def _hold(self, size: int) -> None:
        self._kept += size
        if self._kept > MAX_KEPT:
            raise _PastLimit(f"{MAX_KEPT / 1e9:,.0f} GB of compressed logs")

    def _break_off(self, root: str, cause: str) -> None:
        path = self._latest.path if self._latest else ""
        if path.startswith(root + "/"):
            cause += f"; nothing after {path.removeprefix(root + '/')} was read"
        self.problems.append((root, cause))
        while path.startswith(root + "/"):
            self.members[path].last = True
            path = path.rpartition("/")[0]


@dataclass(slots=True)
class _Watched:
    """A tar's stream. tarfile reads a header whole, however long it claims to be."""

    file: IO[bytes] | io.BufferedIOBase
    block: bytes = b""
    """The last thing read, if it could be a header."""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_KEPT:
            raise _PastLimit(f"{MAX_KEPT / 1e9:,.0f} GB in one header")
        data = self.file.read(size)
        self.block = data if size == tarfile.BLOCKSIZE else b""
        return data

    def seek(self, position: int) -> int:
        return self.file.seek(position)

    def tell(self) -> int:
        return self.file.tell()

    def seekable(self) -> bool:
        return True


def _zip_time(written: tuple[int, ...]) -> int:
    """Only the order of times is used."""
    year, month, day, hour, minute, second = written
    return ((((year * 12 + month) * 31 + day) * 24 + hour) * 60 + minute) * 60 + second
