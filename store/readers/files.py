"""The files of one trial. Readers open nothing that is not listed here, so the stamp covers all they use."""

import json
import os
import stat
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from store.readers.values import Json, mappings, parsed, text

MAX_BYTES = 100_000_000
EDGE_BYTES = 128_000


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
    entries: dict[str, os.stat_result] = field(default_factory=dict)
    """By path from the folder."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why each file that is there will not be opened."""
    problems: dict[str, None] = field(default_factory=dict)
    """What could not be read, in order and once each."""
    _hashes: list[bytes] = field(default_factory=list)
    _read: int = 0

    def add(self, name: str) -> None:
        """List a file, if it is there."""
        path = f"{self.folder}/{name}"
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                target = located(path)
                if not target.is_relative_to(self.folder):
                    self.refused[name] = "a link out of the trial's folder, not followed"
                    return
                status = target.stat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return
        except OSError as error:
            self.refused[name] = str(error.strerror)
            return
        if stat.S_ISREG(status.st_mode):
            self.entries[name] = status
        else:
            self.refused[name] = "not a regular file"

    def __contains__(self, name: str) -> bool:
        return name in self.entries or name in self.refused

    def names(self) -> list[str]:
        return sorted([*self.entries, *self.refused])

    def size(self, name: str) -> int:
        return self.entries[name].st_size if name in self.entries else 0

    def stamp(self) -> str:
        """The change time also moves when a file's permissions are mended."""
        state = [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in sorted(self.entries.items())]
        return xxh3_128_hexdigest(repr((state, sorted(self.refused.items()), self.problems)).encode())

    def digest(self) -> str | None:
        """Of the files that were read as the trial's identity."""
        return xxh3_128_hexdigest(b"".join(self._hashes)) if self._hashes else None

    def note(self, problem: object) -> None:
        self.problems[text(str(problem))] = None

    def whole(self, name: str, *, identifies: bool = True) -> bytes:
        if self._read + self.size(name) > MAX_BYTES:
            size, limit = self.size(name) / 1e6, MAX_BYTES / 1e6
            raise Unreadable(f"{name}: {size:,.0f} MB is past the limit of {limit:,.0f} MB a trial")
        self._read += self.size(name)
        data = self._bytes(name, 0, self.size(name))
        if identifies and data:
            # Git and editors change line ends and byte-order marks, which makes no other trial.
            self._hashes.append(xxh3_128_digest(data.removeprefix(BOM_UTF8).replace(b"\r", b"").rstrip()))
        return data

    def head(self, name: str, limit: int = EDGE_BYTES) -> str:
        return decode(self._bytes(name, 0, min(limit, self.size(name))))

    def edges(self, name: str, limit: int = EDGE_BYTES) -> str:
        """The whole of a short file; the start and the end of a long one."""
        size = self.size(name)
        if size <= 2 * limit:
            return self.head(name, size)
        gap = f"\n[… {size - 2 * limit:,} bytes left out …]\n"
        return self.head(name, limit) + gap + decode(self._bytes(name, size - limit, limit))

    def json(self, name: str, *, identifies: bool = True) -> Json:
        document = _parse(name, self.whole(name, identifies=identifies))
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
        for number, line in enumerate(source.split("\n"), 1):
            if line.lstrip().startswith(('{"', '{ "')):
                try:
                    found.append(_parse(name, line))
                except Unreadable:
                    broken.append(number)
        if broken:
            self.note(f"{name}, line {broken[0]}: not valid JSON; {len(broken)} such skipped")
        return found

    def _bytes(self, name: str, start: int, length: int) -> bytes:
        if name not in self.entries:
            raise Unreadable(f"{name}: {self.refused.get(name, 'no such file')}")
        try:
            # The file may have become a pipe since it was listed.
            descriptor = os.open(f"{self.folder}/{name}", os.O_RDONLY | os.O_NONBLOCK)
            try:
                return os.pread(descriptor, length, start)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise Unreadable(f"{name}: {error.strerror}") from error


def _parse(name: str, written: bytes | str) -> Any:
    # Twice as quick, but strict. Real logs also hold NaN, raw control characters and other encodings.
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(written)
    source = written if isinstance(written, str) else decode(written)
    try:
        return json.loads(source, strict=False)
    except json.JSONDecodeError as error:
        if not source.strip():
            raise Unreadable(f"{name}: the file is empty") from error
        if source.startswith("version https://git-lfs"):
            raise Unreadable(f"{name}: a Git LFS pointer; `git lfs pull` fetches the file") from error
        cut = error.pos >= len(source.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut off" if cut else f"not valid JSON ({error.msg})"
        raise Unreadable(f"{name}: {cause} at line {error.lineno}") from error
    except RecursionError as error:
        raise Unreadable(f"{name}: the JSON is nested too deeply") from error
    except ValueError as error:
        raise Unreadable(f"{name}: a number has too many digits") from error
