"""What a step changed, and how two workspaces differ."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from difflib import SequenceMatcher

from rules.workspace.views import files_at
from store.records import Change, Fidelity, FileChange

MAX_MATCHED_LINES = 3000
"""Matching lines takes quadratic time, so a longer changed stretch is shown as replaced whole."""
_CONTEXT = 3


@dataclass(slots=True)
class FileDiff:
    path: str
    change: Change
    before: str | None
    after: str | None
    """Either side is None where the file is absent or its content unknown."""
    fidelity: Fidelity
    note: str = ""

    def lines(self) -> list[str]:
        """Unified hunks. There are none where the new content is unknown."""
        if self.after is None and self.change is not Change.DELETED:
            return []
        return list(_hunks(split_lines(self.before or ""), split_lines(self.after or "")))


def step_diffs(changes: Sequence[FileChange], step: int) -> list[FileDiff]:
    earlier = {change.path: change.content for change in changes if change.step < step}
    return [
        FileDiff(
            change.path,
            change.change,
            earlier.get(change.path) if change.before is None else change.before,
            change.content,
            change.fidelity,
            change.note,
        )
        for change in changes
        if change.step == step
    ]


def difference(
    first: Sequence[FileChange], first_step: int | None, second: Sequence[FileChange], second_step: int | None
) -> list[FileDiff]:
    """From one run's workspace to another's. Files of unknown content are listed, since they may differ."""
    left, right = files_at(first, first_step), files_at(second, second_step)
    # A run that left a file alone has it as the other run found it.
    left |= _as_found(second, right.keys() - left.keys())
    right |= _as_found(first, left.keys() - right.keys())
    diffs = []
    for path in sorted(left):
        old, new = left[path], right[path]
        had, has = old.change is not Change.DELETED, new.change is not Change.DELETED
        weakest = max(old, new, key=lambda side: list(Fidelity).index(side.fidelity))
        if had != has or old.content != new.content or (has and weakest.fidelity is Fidelity.UNKNOWN):
            change = Change.MODIFIED if had and has else Change.CREATED if has else Change.DELETED
            diffs.append(FileDiff(path, change, old.content, new.content, weakest.fidelity, weakest.note))
    return diffs


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, only a line feed ends a line."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _as_found(changes: Sequence[FileChange], paths: Set[str]) -> dict[str, FileChange]:
    """These paths as they were before their first change."""
    found = {}
    for first in reversed(changes):
        if first.path not in paths:
            continue
        if first.change is Change.CREATED:
            found[first.path] = FileChange(0, first.path, Change.DELETED, None, Fidelity.EXACT)
        else:
            fidelity = Fidelity.UNKNOWN if first.before is None else Fidelity.PARTIAL
            note = "one run left it alone, and its first content was not seen whole"
            found[first.path] = FileChange(0, first.path, Change.CREATED, first.before, fidelity, note=note)
    return found


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    skipped = max(0, _shared(old, new) - _CONTEXT)
    old, new = old[skipped:], new[skipped:]
    tail = max(0, _shared(old[::-1], new[::-1]) - _CONTEXT)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    groups: Sequence[Sequence[tuple[str, int, int, int, int]]] = [[("replace", 0, len(old), 0, len(new))]]
    if min(len(old), len(new)) <= MAX_MATCHED_LINES:
        groups = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT))
    for group in groups:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{_span(skipped, old_start, old_end)} +{_span(skipped, new_start, new_end)} @@"
        for kind, a, b, c, d in group:
            for sign, lines in [(" ", old[a:b])] if kind == "equal" else [("-", old[a:b]), ("+", new[c:d])]:
                for line in lines:
                    yield sign + line.removesuffix("\n")
                    if sign != " " and not line.endswith("\n"):
                        yield "\\ no newline at the end"


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(old), len(new)))


def _span(offset: int, start: int, end: int) -> str:
    return f"{offset + start + (end > start)},{end - start}"
