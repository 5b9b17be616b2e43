"""Paths that the agent had reason to expect: it saw them, made them, or ran a command to make them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from posixpath import basename, normpath

from rules.calls.classified import ClassifiedCall
from rules.calls.commands import classify_program
from rules.settings import Settings
from rules.shell import Command
from rules.signals.named_paths import file_name
from rules.signals.not_found import refusal_lines
from rules.signals.run import Run
from store.records import Action, Status

BUILDERS = ("make", "ninja", "cmake", "cargo", "rustc")
_NAME = re.compile(r"[\w./+-]+")
_LISTING_READ = 20_000
_PLACES_READ = 200
_OUTPUT_OPTIONS = ("-o", "-O", "--output", "-out")
_MAKES_ITS_LAST = re.compile(r"(?:cp|mv|ln|rsync|scp|git clone|git init)\b")
_FETCHES = re.compile(r"(?:git clone|wget|curl)\b")


class ExpectedPaths:
    def __init__(self, run: Run) -> None:
        self._seen: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._failed_builds: list[int] = []
        for call in run.calls:
            if call.raw.status is Status.FAILED and any(c.name in BUILDERS for c in call.commands):
                self._failed_builds.append(call.step.number)
            for path in _shown(call, run.settings):
                self._seen[file_name(path)].append((path, call.step.number))

    def before(self, path: str, step: int) -> bool:
        """The working folder is not followed, so a relative path fits any path that ends in it."""
        seen = self._seen.get(basename(normpath(path)), [])[:_PLACES_READ]
        # A name that was seen with no folder says nothing of a path deep in the tree.
        deep = path.rstrip("/").count("/") > 2
        return any(at < step and same_place(path, place) and ("/" in place or not deep) for place, at in seen)

    def build_failed_before(self, step: int) -> bool:
        return any(first < step for first in self._failed_builds[:1])


def same_place(one: str, other: str) -> bool:
    short, long = sorted((normpath(one), normpath(other)), key=len)
    return short == long or long.endswith(f"/{short}")


def targets(command: Command) -> list[str]:
    """What the command is meant to make."""
    args, operands = command.args, command.operands
    made = [target.text for target in command.outputs]
    made += [value for option, value in pairwise(args) if option in _OUTPUT_OPTIONS]
    if command.name in ("mkdir", "touch", "tee"):
        made += operands
    elif _MAKES_ITS_LAST.match(command.opening):
        made += operands[-1:]
    if _FETCHES.match(command.opening):
        made += [file_name(arg).removesuffix(".git") for arg in operands if "/" in arg]
    if command.name == "virtualenv" or "venv" in args[:2]:
        made += [f"{folder}/bin/{name}" for folder in operands[-1:] for name in ("activate", "pip", "python")]
    return [path for path in made if path]


def _shown(call: ClassifiedCall, settings: Settings) -> Iterator[str]:
    path = call.path
    if path and call.raw.status is Status.OK:
        yield path
    listers = [c for c in call.commands if classify_program(c, settings) is Action.DISCOVER]
    for command in call.commands:
        yield from targets(command)
    if not listers and call.action is not Action.DISCOVER:
        return
    listing = call.output[:_LISTING_READ]
    names = dict.fromkeys(_NAME.findall(listing))
    for name in _NAME.findall("\n".join(refusal_lines(listing))):
        names.pop(name, None)
    # A listing of one folder gives its entries without the folder.
    folders = [arg for c in listers if c.name == "ls" for arg in c.operands]
    folder = path or (folders[0] if len(folders) == 1 else "")
    yield from (f"{folder}/{name}" if folder and "/" not in name else name for name in names)
