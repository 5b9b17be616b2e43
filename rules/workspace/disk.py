"""What is known about the agent's files now, and how far it can be trusted."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct, field
from msgspec.structs import replace

from rules.workspace.history import History
from rules.workspace.text import EMPTY, MAX_TEXT, TOO_LONG, UNSEEN, Place, Text, anchor
from store.records import Change, Fidelity, FileChange

# Work is paths visited and long texts read. Moving a large folder to and fro would else cost its square.
FIRST_WORK = 200_000
WORK_PER_STEP = 200
_CHARACTERS_PER_WORK = 20_000
MAX_HELD = 64_000_000
"""Characters in all the files together."""


class TooManyPaths(Exception):
    """The trial has used up the work that it is allowed."""


class PathKind(Enum):
    FILE = auto()
    FOLDER = auto()
    ABSENT = auto()


class DiskEntry(Struct):
    kind: PathKind
    text: Text = UNSEEN
    trusted: bool = False
    """Nothing can have touched it since. The folders above a trusted entry are trusted."""
    proven: bool = False
    """A folder that surely exists."""
    complete: bool = False
    """A folder whose every file is known, because the agent made it."""
    children: dict[str, None] = field(default_factory=dict)


class Disk:
    def __init__(self) -> None:
        self.history = History()
        self.links: set[str] = set()
        """The names that a link has had. No path through one is certain."""
        self.folder_names: set[str] = set()
        """The names that a folder may have had, however much they look like a file's."""
        self._entries: dict[str, DiskEntry] = {}
        self._trusted: dict[str, dict[str, set[str]]] = {}
        """Paths by anchor and name."""
        self._anchors: set[str] = set()
        self._allowed = FIRST_WORK
        self._held = 0

    def start_step(self, number: int) -> None:
        self.history.step = number
        self._allowed += WORK_PER_STEP

    def kind(self, place: Place) -> PathKind | None:
        """What it last was, trusted or not."""
        entry = self._entries.get(place.path)
        return entry.kind if entry else None

    def sure_kind(self, place: Place) -> PathKind | None:
        if place.doubt:
            return None
        for path in _upwards(place.path):
            if entry := self._entries.get(path):
                if path == place.path:
                    return (
                        entry.kind
                        if entry.trusted and (entry.proven or entry.kind is not PathKind.FOLDER)
                        else None
                    )
                empty = entry.trusted and (entry.complete or entry.kind is PathKind.ABSENT)
                return PathKind.ABSENT if empty and len(self._anchors) == 1 else None
        return None

    def read(self, place: Place) -> Text:
        entry = self._entries.get(place.path)
        if entry is None or entry.kind is not PathKind.FILE:
            return UNSEEN
        self._spend(len(entry.text.value or "") // _CHARACTERS_PER_WORK)
        return entry.text.doubted(place.doubt)

    def copy_of(self, place: Place | None, name: str) -> Text:
        text = self.read(place) if place else UNSEEN
        return Text(None, f"it came from {name}, whose content is not known") if text.value is None else text

    def children(self, place: Place) -> list[Place]:
        entry = self._entries.get(place.path)
        paths = entry.children if entry else {}
        self._spend(len(paths))
        return [
            replace(place, path=path) for path in paths if self._entries[path].kind is not PathKind.ABSENT
        ]

    def write(self, place: Place, text: Text, *, existed: bool = False, before: str | None = None) -> None:
        existed = existed or self.kind(place) is PathKind.FILE
        if before is None:
            before = self.read(place).value
        self._disturb(place)
        self._drop_below(place)
        self._put(place, PathKind.FILE, text.doubted(place.doubt))
        self.history.write(place.path, self._entries[place.path].text, existed, before)

    def see(self, place: Place, text: Text) -> None:
        """Learn a file's content without changing it."""
        if self.kind(place) is not PathKind.FOLDER:
            self._put(place, PathKind.FILE, text.doubted(place.doubt))

    def make_folder(self, place: Place, *, new: bool) -> None:
        was = self.kind(place)
        self.folder_names.add(place.name)
        self._disturb(place)
        if place.doubt and was is PathKind.FOLDER:
            return
        if was is PathKind.FILE:
            self.history.mark(place.path, Change.DELETED, place.doubt)
        elif new and not place.doubt:
            self._drop_below(place)
        self._put(place, PathKind.FOLDER)
        self._entries[place.path].complete |= new and not place.doubt
        if new or was is not PathKind.FOLDER or self.history.buried(place.path + "/"):
            self.history.mark(place.path + "/", Change.CREATED, place.doubt)

    def reopen(self, folder: Place) -> None:
        """It may hold files that were never seen."""
        self._entries[folder.path].complete = False

    def remove(self, place: Place, *, maybe_folder: bool, unseen: str | None = None) -> None:
        """`unseen` is the path under which it is listed if nothing was known of it."""
        was, absent = self.kind(place), self.sure_kind(place) is PathKind.ABSENT
        self._disturb(place)
        if maybe_folder and self.sure_kind(place) is not PathKind.FILE:
            self.doubt_aliases(place)
        self._drop_below(place)
        if listed := place.path if was is PathKind.FILE else unseen if was is None and not absent else None:
            self.history.mark(listed, Change.DELETED, place.doubt)
        if not absent:
            self._put(place, PathKind.ABSENT)

    def adopt(self, change: FileChange) -> None:
        """Take a recorded change as it is."""
        self.history.adopt(change)
        kind = PathKind.ABSENT if change.change is Change.DELETED else PathKind.FILE
        doubt = "" if change.fidelity is Fidelity.EXACT else change.note or "only partly recorded"
        self._allowed += change.path.count("/") + 2
        self._put(Place(change.path), kind, Text(change.content, doubt))

    def doubt(self, place: Place, why: str) -> None:
        """Something unseen may have happened at this path or below it."""
        self._disturb(place)
        self.doubt_tree(place.path, why)
        for path in _upwards(place.path):
            if entry := self._entries.get(path):
                entry.complete = False
                if entry.kind is PathKind.ABSENT:
                    self._distrust(path, why)

    @property
    def trusts_any(self) -> bool:
        return bool(self._trusted)

    def doubt_all(self, why: str, but: str | None = None) -> None:
        if not self._trusted:
            return
        spared = self._entries.get(but or "")
        text = spared.text if spared and spared.trusted else None
        trusted, self._trusted = self._trusted, {}
        for names in trusted.values():
            for paths in names.values():
                for path in paths - {but} if text else paths:
                    self._distrust(path, why)
        if but and text:
            self._put(Place(but), PathKind.FILE, text)

    def doubt_aliases(self, folder: Place) -> None:
        """A folder changed, and any path with another anchor may lie in it."""
        self._disturb(folder)
        for start in self._trusted.keys() - {anchor(folder.path)}:
            for paths in self._trusted.pop(start).values():
                for path in paths:
                    self._distrust(path, f"it may lie in {folder.path}")

    def _disturb(self, place: Place) -> None:
        """Doubt the entries that may be this one under another name."""
        if place.vague:
            self.doubt_all("a command at an uncertain path may have changed it")
        for start in self._trusted.keys() - {anchor(place.path)}:
            for path in self._trusted[start].pop(place.name, ()):
                self.doubt_tree(path, f"it may be the same file as {place.path}")

    def doubt_tree(self, path: str, why: str) -> None:
        stack = [path]
        while stack:
            path = stack.pop()
            self._spend(1)
            if (entry := self._entries.get(path)) and entry.trusted:
                self._distrust(path, why)
                stack += entry.children

    def _distrust(self, path: str, why: str) -> None:
        if entry := self._entries.get(path):
            entry.trusted = entry.proven = entry.complete = False
            entry.text = entry.text.doubted(why)
        self.history.doubt(path, why)
        self.history.doubt(path + "/", why)

    def _put(self, place: Place, kind: PathKind, text: Text = EMPTY) -> None:
        entry = self._entries.get(place.path)
        if not (
            entry
            and entry.kind is kind is PathKind.FILE
            and entry.trusted
            and entry.proven
            and not place.doubt
        ):
            entry = self._reach(place, exists=kind is not PathKind.ABSENT)
        if entry is None:
            return
        self._held -= len(entry.text.value or "")
        size = len(text.value or "")
        if size > min(MAX_TEXT, MAX_HELD - self._held):
            text, size = TOO_LONG if size > MAX_TEXT else Text(None, "not kept: too much text in all"), 0
        self._held += size
        entry.kind, entry.text = kind, text
        entry.complete &= kind is PathKind.FOLDER

    def _reach(self, place: Place, *, exists: bool) -> DiskEntry | None:
        """What exists proves the folders above it. What is absent does not, and below a file has no entry."""
        sure = not place.doubt
        entry: DiskEntry | None = None
        self._anchors.add(anchor(place.path))
        for path in reversed(list(_upwards(place.path))):
            self._spend(1)
            parent, entry = entry, self._entries.get(path)
            if entry is None:
                entry = self._entries[path] = DiskEntry(PathKind.FOLDER)
                if parent:
                    parent.children[path] = None
                    entry.complete = sure and parent.complete
            elif entry.kind is not PathKind.FOLDER:
                if entry.kind is PathKind.FILE and path != place.path:
                    if not exists:
                        return None
                    self.history.mark(path, Change.DELETED, "it proved to be a folder")
                if not sure:
                    self.doubt_tree(path, place.doubt)
                if exists and path != place.path and self.history.buried(path + "/"):
                    self.history.mark(path + "/", Change.CREATED, place.doubt)
                entry.complete = entry.trusted and entry.kind is PathKind.ABSENT
                entry.kind, entry.proven = PathKind.FOLDER, False
            if sure:
                entry.proven |= exists
                self._trust(path, entry)
        return entry

    def _drop_below(self, place: Place) -> None:
        """What a folder held is gone with it."""
        stack = [place.path] if place.path in self._entries else []
        while stack:
            path = stack.pop()
            entry = self._entries[path]
            self._spend(len(entry.children))
            stack += [child for child in entry.children if self._entries[child].kind is not PathKind.ABSENT]
            for listed in (path + "/", path) if path != place.path else (path + "/",):
                if self.history.lists(listed):
                    self.history.mark(listed, Change.DELETED, place.doubt)
            if place.doubt:
                self.doubt_tree(path, place.doubt)
            if path != place.path:
                self._held -= len(entry.text.value or "")
                entry.kind, entry.text = PathKind.ABSENT, EMPTY
                if not place.doubt:
                    self._trust(path, entry)

    def _trust(self, path: str, entry: DiskEntry) -> None:
        if not entry.trusted:
            entry.trusted = True
            self._trusted.setdefault(anchor(path), defaultdict(set))[path.rpartition("/")[2]].add(path)

    def _spend(self, work: int) -> None:
        self._allowed -= work
        if self._allowed < 0:
            raise TooManyPaths


def _upwards(path: str) -> Iterator[str]:
    """The path and the folders above it, as far as they have names."""
    yield path
    while "/" in path and path != "/":
        path = path.rpartition("/")[0] or "/"
        yield path
    if anchor(path) == "." and path != ".":
        yield "."
