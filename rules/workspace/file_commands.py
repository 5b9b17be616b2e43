"""The shell commands whose effect on files can be read from their words."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from msgspec import Struct

from rules.shell import Word
from rules.workspace.disk import PathKind
from rules.workspace.path_context import PathContext
from rules.workspace.text import EMPTY, Place, Text, joined

_FILE_NAME = re.compile(r"[^.].*\.(?!d$|git$)[A-Za-z]\w{0,9}|(?:Make|Docker)file|README|LICENSE")
_PLAIN_GLOB = re.compile(r"((?:[\w./-]*/)?)([\w.*-]+)", re.ASCII)
_USUAL_FOLDERS = frozenset(
    ["/", "~", ".", "/tmp", "/app", "/root", "/home", "/opt", "/etc", "/usr/local/bin"]
)
_LONG_OPTIONS = {"--recursive": "r", "--force": "f", "--parents": "P", "--append": "a", "--verbose": "v"}


class Invocation(Struct, frozen=True):
    options: str
    """One letter each; `?` for a long option that is not known."""
    operands: list[Word]


def invocation(words: list[Word]) -> Invocation:
    options, operands = [], []
    for n, word in enumerate(words):
        if word.text == "--":
            operands += words[n + 1 :]
            break
        if word.text.startswith("--"):
            options.append(_LONG_OPTIONS.get(word.text, "?"))
        elif word.text.startswith("-") and word.text != "-":
            options.append(word.text[1:])
        else:
            operands.append(word)
    return Invocation("".join(options), operands)


def append(here: PathContext, place: Place, text: Text) -> None:
    disk = here.disk
    absent = disk.sure_kind(place) is PathKind.ABSENT
    start = EMPTY if absent else disk.read(place)
    disk.write(place, joined([start, text]), existed=not absent and disk.kind(place) is not PathKind.ABSENT)


def _mkdir(here: PathContext, given: Invocation) -> None:
    for place in here.all_of(given.operands):
        here.disk.make_folder(place, new=not given.options.strip("v"))


def _touch(here: PathContext, given: Invocation) -> None:
    for place in here.all_of(given.operands):
        if here.disk.sure_kind(place) is PathKind.ABSENT:
            here.disk.write(place, EMPTY)
        elif here.disk.kind(place) in (None, PathKind.ABSENT):
            here.disk.write(place, Text("", "empty, unless it existed before it was touched"))
        elif here.disk.sure_kind(place) is None:
            here.disk.doubt(place, "it may have been touched into being")


def _rm(here: PathContext, given: Invocation) -> None:
    disk, recursive = here.disk, "r" in given.options.lower()
    for word in given.operands:
        if place := here.of(word):
            if recursive or disk.kind(place) is not PathKind.FOLDER or disk.sure_kind(place) is None:
                folder = recursive and not _FILE_NAME.fullmatch(place.name)
                unseen = None if "f" in given.options and folder else place.path + "/" * folder
                disk.remove(place, maybe_folder=recursive, unseen=unseen)
        elif glob := _PLAIN_GLOB.fullmatch(word.raw):
            for child in disk.children(here.at(glob[1] or ".")):
                shown = glob[2].startswith(".") or not child.name.startswith(".")
                if (
                    shown
                    and fnmatchcase(child.name, glob[2])
                    and (recursive or disk.kind(child) is PathKind.FILE)
                ):
                    disk.remove(child, maybe_folder=recursive)
            disk.doubt_aliases(here.at(glob[1] or "."))
        else:
            here.all_of([word])


def _rmdir(here: PathContext, given: Invocation) -> None:
    for place in here.all_of(given.operands):
        here.disk.remove(place, maybe_folder=True, unseen=place.path + "/")


def _destinations(here: PathContext, given: Invocation, folders: bool) -> list[tuple[Place, Place]]:
    """Each source with its new path. A target that was never seen may be a file or a folder to go into."""
    places, disk = here.all_of(given.operands), here.disk
    if len(given.operands) < 2 or not (target := here.of(given.operands[-1])):
        return []
    sources, last = places[:-1], given.operands[-1].text
    if any(word.text.rpartition("/")[2] in (".", "..") for word in given.operands[:-1]):
        return [(source, target.doubted("it was merged into this folder")) for source in sources]
    several, sure = len(given.operands) > 2, disk.sure_kind(target)
    slash = last.endswith("/") and (
        not folders or all(disk.kind(source) is PathKind.FILE for source in sources)
    )
    inside = several or slash or last.endswith(("/.", "..")) or sure is PathKind.FOLDER
    if not inside and sure is None:
        inside = target.path in _USUAL_FOLDERS or f"{here.folder.path}/".startswith(f"{target.path}/")
        like_a_file = _FILE_NAME.fullmatch(target.name) and target.name not in disk.folder_names
        if not inside and (disk.kind(target) is PathKind.FOLDER or not like_a_file):
            inside = disk.kind(target) is PathKind.FOLDER
            target = target.doubted(f"{last} may or may not have been a folder")
    return [(source, target.to("./" + source.name) if inside else target) for source in sources]


def _copy(here: PathContext, source: Place, target: Place, folders: bool) -> None:
    disk = here.disk
    if source.name in disk.links:
        disk.links.add(target.name)
    target = target.doubted(source.doubt, vague=source.vague)
    if f"{target.path}/".startswith(f"{source.path}/"):
        disk.doubt_all("a copy into itself may have changed it")
        return
    unseen_folder = disk.kind(source) is None and not _FILE_NAME.fullmatch(source.name)
    if folders and disk.sure_kind(source) is not PathKind.FILE:
        disk.doubt(target, "a folder may have been copied over it")
        if disk.kind(source) is PathKind.FOLDER or unseen_folder:
            disk.doubt_aliases(target)
    stack = [(source, target)]
    while stack:
        source, target = stack.pop()
        if folders and (disk.kind(source) is PathKind.FOLDER or unseen_folder):
            if disk.sure_kind(source) is None:
                target = target.doubted(f"{source.path} was not seen whole")
            disk.make_folder(target, new=False)
            disk.reopen(target)
            stack += [(child, target.to("./" + child.name)) for child in disk.children(source)]
        else:
            disk.write(target, disk.copy_of(source, source.path))
            if folders and disk.sure_kind(source) is None:
                disk.doubt(target, "it may be a folder")


def _cp(here: PathContext, given: Invocation) -> None:
    folders = bool(set(given.options) & set("rRa"))
    for source, target in _destinations(here, given, folders):
        if folders or here.disk.sure_kind(source) is not PathKind.FOLDER:
            _copy(here, source, target, folders)


def _mv(here: PathContext, given: Invocation) -> None:
    for source, target in _destinations(here, given, folders=True):
        _copy(here, source, target, folders=True)
        here.disk.remove(source, maybe_folder=True, unseen=source.path)


def _ln(here: PathContext, given: Invocation) -> None:
    for _, target in _destinations(here, given, folders=False):
        here.disk.write(target, Text(None, f"a link to {given.operands[0].text}"))


class FileCommand(Struct, frozen=True):
    apply: Callable[[PathContext, Invocation], None]
    options: str
    """The letters whose meaning is taken into account."""
    operands: int = 1
    """With this many it does one thing, which works or does not."""


FILE_COMMANDS = {
    "mkdir": FileCommand(_mkdir, "pPv"),
    "touch": FileCommand(_touch, "am"),
    "rm": FileCommand(_rm, "rRfv"),
    "unlink": FileCommand(_rm, ""),
    "rmdir": FileCommand(_rmdir, "v"),
    "cp": FileCommand(_cp, "rRafpv", 2),
    "mv": FileCommand(_mv, "fv", 2),
    "ln": FileCommand(_ln, "sfnv", 2),
}
