"""Text and paths that carry their own doubts."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from store.records import Fidelity

MAX_TEXT = 2_000_000
"""Characters of one file."""
MAX_PATH = 1024


class Text(Struct, frozen=True):
    value: str | None
    doubt: str = ""
    """Why the value may be wrong or incomplete, or is missing."""

    @property
    def fidelity(self) -> Fidelity:
        if self.value is None:
            return Fidelity.UNKNOWN
        return Fidelity.PARTIAL if self.doubt else Fidelity.EXACT

    def doubted(self, doubt: str) -> "Text":
        """The first doubt stands."""
        return self if self.doubt or not doubt else Text(self.value, doubt)


EMPTY = Text("")
UNSEEN = Text(None, "its earlier content was never seen")
TOO_LONG = Text(None, f"longer than {MAX_TEXT:,} characters")


def joined(texts: Iterable[Text]) -> Text:
    """The known pieces, one after another."""
    pieces = list(texts)
    known = [piece.value for piece in pieces if piece.value]
    if sum(map(len, known)) > MAX_TEXT:
        return TOO_LONG
    missing = next((piece for piece in pieces if piece.value is None), None)
    if missing:
        return Text("".join(known), f"a part is missing: {missing.doubt}") if known else missing
    return Text("".join(known), next((piece.doubt for piece in pieces if piece.doubt), ""))


class Place(Struct, frozen=True):
    path: str
    """Absolute where known; else from `~`, from the folder that the run started in, or from LOST."""
    doubt: str = ""
    """Why what is done here may not have been done."""
    vague: bool = False
    """The doubt is about the path itself, so any other file may be meant."""

    def doubted(self, doubt: str, *, vague: bool = False) -> "Place":
        return Place(self.path, self.doubt or doubt, self.vague or vague) if doubt else self

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def to(self, path: str) -> "Place":
        """The place that `path` means from here."""
        return _resolve(self, path)


@lru_cache(maxsize=4096)
def _resolve(folder: Place, path: str) -> Place:
    start = Place("") if path.startswith(("/", "~/")) or path == "~" else folder
    full = posixpath.normpath(posixpath.join(start.path, path))
    if full.startswith("//"):
        full = full[1:]
    if len(full) > MAX_PATH:
        return LOST
    if full.startswith("..") or (".." in path and anchor(full) != anchor(start.path or path)):
        start = start.doubted("the path leads out of a folder whose own path is unknown", vague=True)
    return Place(full, start.doubt, start.vague)


LOST = Place("…", "the working directory is unknown", vague=True)


def anchor(path: str) -> str:
    """Where a path starts. Paths with different anchors may be one file."""
    first = path.partition("/")[0]
    return (first or "/") if first in ("", "~", "..", LOST.path) else "."
