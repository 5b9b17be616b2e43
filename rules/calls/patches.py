"""Replacements, and the patches that hold them."""

import re
from dataclasses import dataclass, field

from store.records import Change

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_CHANGES = {"Add": Change.CREATED, "Update": Change.MODIFIED, "Delete": Change.DELETED}


@dataclass(slots=True)
class Replacement:
    old: str
    new: str
    everywhere: bool = False
    whole_lines: bool = False


@dataclass(slots=True)
class FilePatch:
    path: str
    change: Change
    hunks: list[list[str]] = field(default_factory=list)
    moved_to: str | None = None

    def replacements(self) -> list[Replacement]:
        return [
            Replacement(_side(hunk, "+"), _side(hunk, "-"), whole_lines=True) for hunk in self.hunks if hunk
        ]


def read_patch(patch: str) -> list[FilePatch]:
    """Both the `*** Begin Patch` form and unified diffs."""
    files: list[FilePatch] = []
    lines = patch.removesuffix("\n").split("\n")
    for n, line in enumerate(lines):
        if header := _HEADER.fullmatch(line):
            files.append(FilePatch(header[2].strip(), _CHANGES[header[1]], [[]]))
        elif line.startswith("--- ") and lines[n + 1 : n + 2] and lines[n + 1].startswith("+++ "):
            old, new = _diff_path(line), _diff_path(lines[n + 1])
            change = Change.MODIFIED if old and new else Change.CREATED if new else Change.DELETED
            files.append(FilePatch(new or old, change))
        elif not files:
            continue
        elif line.startswith("*** Move to: "):
            files[-1].moved_to = line.removeprefix("*** Move to: ").strip()
        elif line.startswith("@@"):
            files[-1].hunks.append([])
        elif line[:1] in " +-" and files[-1].hunks:
            files[-1].hunks[-1].append(line)
    return files


def _diff_path(line: str) -> str:
    path = line[4:].partition("\t")[0].strip()
    return "" if path == "/dev/null" else re.sub(r"^[ab]/", "", path)


def _side(hunk: list[str], without: str) -> str:
    return "".join(line[1:] + "\n" for line in hunk if not line.startswith(without))
