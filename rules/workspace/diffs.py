"""What a step changed, and how two workspaces differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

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


def difference(first: Mapping[str, FileChange], second: Mapping[str, FileChange]) -> list[FileDiff]:
    """From one `files_at` to another. Files whose content is unknown are listed, since they may differ."""
    diffs = []
    for path in sorted(first.keys() | second.keys()):
        old, new = first.get(path), second.get(path)
        sides = [side for side in (old, new) if side]
        weakest = max(sides, key=lambda side: list(Fidelity).index(side.fidelity))
        before, after = old and old.content, new and new.content
        had, has = _exists(old, new), _exists(new, old)
        if had == has and before == after and weakest.fidelity is not Fidelity.UNKNOWN:
            continue
        change = Change.MODIFIED if had and has else Change.CREATED if has else Change.DELETED
        fidelity, note = weakest.fidelity, weakest.note
        if had and has and len(sides) == 1:
            fidelity, note = (
                Fidelity.PARTIAL,
                "one of the two runs left it alone, so that version is not known",
            )
        diffs.append(FileDiff(path, change, before, after, fidelity, note))
    return diffs


def split_lines(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, only a line feed ends a line."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def _exists(side: FileChange | None, other: FileChange | None) -> bool:
    """A run that never touched a file still has it, unless the other run is the one that made it."""
    if side:
        return side.change is not Change.DELETED
    return other is not None and other.change is Change.DELETED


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
