"""The workspace as it stood at one step."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from store.records import Fidelity, FileChange, Trial


class TreeRow(NamedTuple):
    depth: int
    name: str
    file: FileChange | None
    """None for a folder that is known only by what it holds."""


def files_at(changes: Iterable[FileChange], step: int | None = None) -> dict[str, FileChange]:
    """Each path's latest change up to the step, or to the end. Deleted paths are included."""
    latest = {change.path: change for change in changes if step is None or change.step <= step}
    return {path: _as_of(latest[path], step) for path in sorted(latest)}


def blind_spot(trial: Trial) -> str:
    """What the reader of this trial's workspace should know that it leaves out."""
    working = [step for step in trial.steps if step.calls]
    if working and all(step.changes is not None for step in working):
        return "Recorded in the sandbox after each step. Files that no step changed are left out."
    return "Rebuilt from the trajectory. Files that programs write for themselves cannot be seen."


def tree(files: Mapping[str, FileChange]) -> list[TreeRow]:
    """Rows for drawing. A folder that holds just one folder shares its row."""
    rows: list[TreeRow] = []
    paths = sorted(files, key=lambda path: path.split("/"))
    # Each open folder is a run of paths that share a prefix, and the length of that prefix.
    stack = [(0, len(paths), 0, 0)] if paths else []
    while stack:
        start, end, known, depth = stack.pop()
        first = paths[start]
        cut = first.find("/", known) + 1
        stop = start + 1
        while cut and stop < end and paths[stop].startswith(first[:cut]):
            stop += 1
        if stop < end:
            stack.append((stop, end, known, depth))
        if not cut:
            rows.append(TreeRow(depth, first[known:], files[first]))
            continue
        while (deeper := first.find("/", cut) + 1) and paths[stop - 1].startswith(first[:deeper]):
            cut = deeper
        own = files[first] if len(first) == cut else None
        rows.append(TreeRow(depth, first[known:cut], own))
        if start + bool(own) < stop:
            stack.append((start + bool(own), stop, cut, depth + 1))
    return rows


def _as_of(change: FileChange, step: int | None) -> FileChange:
    doubted = change.doubted_at
    if doubted is None or change.fidelity is not Fidelity.EXACT or (step is not None and step < doubted):
        return change
    note = f"as of step {change.step}; step {doubted} may have changed it unseen"
    return replace(change, fidelity=Fidelity.PARTIAL, note=note)
