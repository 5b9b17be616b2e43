"""The files of one trial. Readers open nothing that is not listed here, so the stamp covers all they use."""

import io
import json
import os
import stat
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from store.readers import compression, tree
from store.readers.compression import MAX_BYTES
from store.readers.values import Json, mappings, parsed, text

EDGE_BYTES = 128_000
LEFT_OUT = "bytes left out …]"
_LIMIT = f"{MAX_BYTES / 1e6:,.0f} MB a trial"
_TOO_LARGE = f"unpacked, it is past the limit of {_LIMIT}"


class Unreadable(Exception):
    """The message names the file and the cause."""


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def located(path: str | Path) -> Path:
    """The path without its links. A file in a Hugging Face cache keeps its name, since its blob has none."""
    target = Path(os.path.realpath(path))
    if target.parent.name == "blobs":
        link = Path(os.path.realpath(Path(path).parent), Path(path).name)
        if link.is_relative_to(target.parent.with_name("snapshots")):
            return link
    return target


@dataclass(slots=True)
class Files:
    folder: str
    """Absolute, with no symbolic link in it."""
    entries: dict[str, tree.Stat] = field(default_factory=dict)
    """By path from the folder. A compressed file goes by the name that it had before."""
    compressed: dict[str, str] = field(default_factory=dict)
    """The real names of those."""
    related: list[str] = field(default_factory=list)
    """Other trials' files that bear on how these are read, for the stamp."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why each file that is there will not be opened."""
    problems: dict[str, None] = field(default_factory=dict)
    """What could not be read, in order and once each."""
    _hashes: list[bytes] = field(default_factory=list)
    _read: int = 0

    @classmethod
    def of(cls, folder: str, *names: str) -> Self:
        files = cls(folder)
        for name in names:
            files.add(name)
        return files

    def add(self, name: str) -> None:
        """List a file if it is there, or else a compressed copy of it."""
        plain = compression.plain_name(name)
        for suffix in ("", *compression.SUFFIXES) if plain == name else ("",):
            try:
                self.entries[plain] = self._status(f"{self.folder}/{name}{suffix}")
            except (FileNotFoundError, NotADirectoryError, ValueError):
                continue
            except OSError as error:
                self.refused[plain] = str(error.strerror)
            if name + suffix != plain:
                self.compressed[plain] = name + suffix
            return

    def _status(self, path: str) -> tree.Stat:
        status = tree.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            target = located(path)
            if not target.is_relative_to(self.folder):
                raise OSError(0, "a link out of the trial's folder, not followed")
            status = target.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        return status

    def __contains__(self, name: str) -> bool:
        return name in self.entries or name in self.refused

    def names(self) -> list[str]:
        return sorted([*self.entries, *self.refused])

    def size(self, name: str) -> int:
        """As it is stored."""
        return self.entries[name].st_size if name in self.entries else 0

    def path(self, name: str) -> str:
        return f"{self.folder}/{self.compressed.get(name, name)}"

    def stamp(self) -> str:
        """The change time also moves when a file's permissions are mended."""
        state = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in sorted(self.entries.items())]
        return xxh3_128_hexdigest(
            repr((state, sorted(self.refused.items()), self.problems, self.related)).encode()
        )

    def relate(self, name: str, others: "list[tuple[str, Files]]") -> None:
        """Only files written since `name`, so that the stamp stays when an agent deletes an old log."""
        written = self.entries[name].st_mtime_ns if others else 0
        self.related += [other for other, files in others if files.entries[other].st_mtime_ns > written]

    def digest(self) -> str | None:
        """Of the files that were read as the trial's identity."""
        return xxh3_128_hexdigest(b"".join(self._hashes)) if self._hashes else None

    def note(self, problem: object) -> None:
        self.problems[text(str(problem))] = None

    def whole(self, name: str, *, identifies: bool = True) -> bytes:
        size = self._length(name)
        if self._read + size > MAX_BYTES:
            raise Unreadable(f"{name}: {size / 1e6:,.0f} MB is past the limit of {_LIMIT}")
        self._read += size
        data = self._bytes(name, 0, size)
        if identifies and data:
            # Git and editors change line ends and byte-order marks, which makes no other trial.
            self._hashes.append(xxh3_128_digest(data.removeprefix(BOM_UTF8).replace(b"\r", b"").rstrip()))
        return data

    def head(self, name: str, limit: int = EDGE_BYTES) -> str:
        return decode(self._bytes(name, 0, min(limit, self._length(name))))

    def edges(self, name: str, limit: int = EDGE_BYTES) -> str:
        """The whole of a short file; the start and the end of a long one."""
        size = self._length(name)
        if size <= 2 * limit:
            return self.head(name, size)
        gap = f"\n[… {size - 2 * limit:,} {LEFT_OUT}\n"
        return self.head(name, limit) + gap + decode(self._bytes(name, size - limit, limit))

    def json(self, name: str, *, identifies: bool = True) -> Json:
        document = parse_json(name, self.whole(name, identifies=identifies))
        if not isinstance(document, dict):
            raise Unreadable(f"{name}: not a JSON object")
        return document

    def optional_json(self, name: str, *, identifies: bool = False) -> Json:
        """Empty if the file is absent or broken; a broken one is noted."""
        try:
            return self.json(name, identifies=identifies) if name in self else {}
        except Unreadable as error:
            self.note(error)
            return {}

    def optional_text(self, name: str, limit: int = EDGE_BYTES) -> str:
        try:
            return self.edges(name, limit) if name in self else ""
        except Unreadable as error:
            self.note(error)
            return ""

    def lines(self, name: str) -> list[Json]:
        """The objects of a log, one a line or in one list. Agents print plain warnings between them."""
        source = decode(self.whole(name))
        if source.startswith("[") and (listed := mappings(parsed(source))):
            return listed
        found, broken = [], []
        for number, line in enumerate(source.split("\n" if "\n" in source else "\r"), 1):
            if line.lstrip().startswith(('{"', '{ "')):
                try:
                    found.append(parse_json(name, line))
                except Unreadable:
                    broken.append(number)
        if broken:
            self.note(f"{name}, line {broken[0]}: not valid JSON; {len(broken)} such skipped")
        return found

    def _length(self, name: str) -> int:
        return len(self._unpacked(name)) if name in self.compressed else self.size(name)

    def _bytes(self, name: str, start: int, length: int) -> bytes:
        if name in self.compressed:
            data = self._unpacked(name)[start : start + length]
        else:
            data = self._stored(name, start, length)
        if not start and data.startswith(compression.LFS_POINTER):
            raise Unreadable(f"{name}: {compression.LFS_CAUSE}")
        return data

    def _stored(self, name: str, start: int, length: int) -> bytes:
        if name not in self.entries:
            raise Unreadable(f"{name}: {self.refused.get(name, 'no such file')}")
        try:
            return tree.read(self.path(name), start, length)
        except OSError as error:
            raise Unreadable(f"{name}: {error.strerror}") from error

    def _unpacked(self, name: str) -> bytes:
        packed = self._stored(name, 0, min(self.size(name), MAX_BYTES + 1))
        data = _unpack(packed) if len(packed) <= MAX_BYTES else _TOO_LARGE
        if isinstance(data, str):
            raise Unreadable(f"{self.compressed[name]}: {data}")
        return data


@lru_cache(maxsize=1)
def _unpack(packed: bytes) -> bytes | str:
    """The content, or why it cannot be unpacked. A file is asked for several times running."""
    try:
        data = compression.unpacking(io.BytesIO(packed)).read(MAX_BYTES + 1)
    except Exception as error:
        return compression.damage(error)
    return data if len(data) <= MAX_BYTES else _TOO_LARGE


def parse_json(name: str, written: bytes | str) -> Any:
    # Twice as quick, but strict. Real logs also hold NaN, raw control characters and other encodings.
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(written)
    source = written if isinstance(written, str) else decode(written)
    try:
        return json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        if not source.strip():
            raise Unreadable(f"{name}: the file is empty") from error
        cut = error.pos >= len(source.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut off" if cut else f"not valid JSON ({error.msg})"
        raise Unreadable(f"{name}: {cause} at line {error.lineno}") from error
    except RecursionError as error:
        raise Unreadable(f"{name}: the JSON is nested too deeply") from error
    except ValueError as error:
        raise Unreadable(f"{name}: a number has too many digits") from error
