"""Replacements and patches, applied to what is known of a file."""

import re
from dataclasses import dataclass, field

from rules.workspace.text import MAX_TEXT, TOO_LONG, Text
from store.records import Change

GAP = "…\n"
FRAGMENT = "only the edited fragments were seen"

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


def replace(text: Text, replacements: list[Replacement]) -> tuple[Text, str]:
    """The new text and the old. Where the old side is not in the known text, both become fragments."""
    before = text.value or ""
    for edit in replacements:
        lead = "\n" * edit.whole_lines
        value, old = lead + (text.value or ""), lead + edit.old
        count = value.count(old) if edit.old else 0
        if count * len(edit.new) > MAX_TEXT and edit.everywhere:
            return TOO_LONG, before
        if count:
            changed = value.replace(old, lead + edit.new, -1 if edit.everywhere else 1)[len(lead) :]
            twice = not edit.everywhere and value.find(old, value.find(old) + 1) >= 0
            text = Text(changed, text.doubt).doubted("the edit matches in more than one place" * twice)
        else:
            known = text.value or ""
            gap = ("" if known.endswith("\n") else "\n") + GAP if known else ""
            doubt = "an edit did not match the known text, and is added as a fragment" if known else FRAGMENT
            text = Text(known + gap + edit.new, FRAGMENT if text.doubt == FRAGMENT else doubt)
            before += gap + edit.old
    return text, before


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
