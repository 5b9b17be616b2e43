"""Which calls made or removed a file, known by its name alone: the working folder is often unknown."""

import re
from fnmatch import fnmatchcase

from rules.calls.classified import ClassifiedCall
from rules.shell import Command
from rules.signals.commands import REMOVERS
from rules.signals.named_paths import file_name
from rules.signals.paths import targets
from rules.signals.run import Run
from store.records import Action, Change

_COMPILERS = re.compile(r"(?:rustc|javac|ghc|go|gcc|g\+\+|cc|clang\+*|gfortran|pdflatex|ocamlopt)$")
_BACKUP = re.compile(r"-i(\W\w*)$")


def made_at(run: Run, name: str) -> list[int]:
    steps = {row.step for row in run.files if row.change is Change.CREATED and file_name(row.path) == name}
    for call in run.calls:
        if call.acts and not call.refused and any(name in _products(command) for command in call.commands):
            steps.add(call.step.number)
    return sorted(steps)


def removals(run: Run) -> list[tuple[ClassifiedCall, str]]:
    """Each path, or pattern of paths, that a command removed or moved away."""
    removed = []
    for call in run.calls:
        for command in call.commands if call.action is Action.WRITE and not call.refused else []:
            if command.name in (*REMOVERS, "shred", "mv"):
                paths = command.operands[:-1] if command.name == "mv" else command.operands
                removed += [(call, path) for path in paths]
    return removed


def covers(removed: str, path: str) -> bool:
    """Removing the one takes the other along."""
    removed = removed.removeprefix("./").rstrip("/")
    if removed.startswith("/") and path.startswith("/"):
        return fnmatchcase(path, removed) or path.startswith(f"{removed}/")
    return bool(file_name(removed).strip("*.")) and fnmatchcase(file_name(path), file_name(removed))


def _products(command: Command) -> list[str]:
    names, args = [file_name(path) for path in targets(command)], command.args
    if _COMPILERS.match(command.name) and "-o" not in args:
        stems = [file_name(arg).rpartition(".")[0] for arg in args if "." in arg]
        names += ["a.out", *(stem + end for stem in stems for end in ("", ".o", ".class", ".aux", ".log"))]
    if command.name in ("sed", "perl"):
        names += [file_name(args[-1]) + found[1] for found in map(_BACKUP.match, args) if found]
    return names
