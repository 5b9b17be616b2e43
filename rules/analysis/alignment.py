"""Two trajectories laid side by side, by what each step did rather than by what its tools were called."""

import json
import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from itertools import islice, zip_longest
from typing import NamedTuple

from rules.analysis.effect import grouped
from rules.calls.classified import ClassifiedCall, classify_calls
from rules.calls.operations import EditFile, ReadFile, RunSearch, WriteFile
from rules.settings import Settings
from rules.tool_roles import Tool
from store.records import FileChange, Kind, Source, Step, StoredTrial

_ONLY_LOOKS = re.compile(r"(cat|ls)(?: -\w+)*(?: ([\w./-]+))?")
_ONLY_WRITES = re.compile(r"(?:cat|echo|printf|tee)\b")
_ONLY_MOVES = re.compile(r"cd [\w./-]+|clear|")
_ENTERS = re.compile(r"cd ([\w./-]+) (?:&&|;) ")
_FINISH = ("finish",)
# Matching takes quadratic time. Past this many steps, the rest are paired by position.
_MOST_MATCHED = 600


class Likeness(Enum):
    OPENING = auto()
    """The prompts before either agent has acted."""
    SHARED = auto()
    """One record, from before a fork."""
    SAME = auto()
    OTHER_RESULT = auto()
    """The same action, with another output or other closing words."""
    DIFFERENT = auto()


class AlignedRow(NamedTuple):
    left: int | None
    """An index into the trial's steps; None where this side has nothing to show."""
    right: int | None
    likeness: Likeness

    @property
    def sides(self) -> tuple[int | None, int | None]:
        return self.left, self.right


@dataclass(frozen=True, slots=True)
class Alignment:
    rows: list[AlignedRow]
    first_difference: int | None
    """The first row at which the agents act differently; failing that, at which they get other results."""
    fault: int | None
    fork: int | None
    """The first row after the fork."""

    @property
    def parting(self) -> int:
        """The row at which the two stop being one story; 0 if they never do."""
        return next((at for at in (self.fork, self.first_difference) if at is not None), 0)


class _StepKey(NamedTuple):
    at: int
    calls: tuple[Hashable, ...]
    result: str


def align(left: StoredTrial, right: StoredTrial, settings: Settings) -> Alignment:
    workdir = left.trial.workdir or right.trial.workdir
    ours, theirs = (list(_read(side, workdir, settings)) for side in (left, right))
    fork = right.trial.fork
    if fork and fork.baseline != left.trial.harbor_id:
        fork = None
    if fork and fork.fork_step is not None:
        starts = [sum(step.number <= fork.fork_step for step in side.trial.steps) for side in (left, right)]
        rows = list(_by_position(ours[: starts[0]], theirs[: starts[1]], Likeness.SHARED))
    else:
        starts = [_opening(side.trial.steps) for side in (left, right)]
        # From the end, so that the two instructions meet although only one side has a system prompt.
        rows = list(_by_position(ours[: starts[0]][::-1], theirs[: starts[1]][::-1], Likeness.OPENING))[::-1]
    shared = len(rows)
    rows += _agreeing_then_matched(ours[starts[0] :], theirs[starts[1] :])

    def acts(row: AlignedRow) -> bool:
        return any(at is not None and side[at].calls for at, side in ((row.left, ours), (row.right, theirs)))

    differences = [n for n, row in enumerate(rows) if row.likeness is Likeness.DIFFERENT and acts(row)]
    differences += [n for n, row in enumerate(rows) if row.likeness is Likeness.OTHER_RESULT]
    numbers = [None if row.right is None else right.trial.steps[row.right].number for row in rows]
    return Alignment(
        rows=rows,
        first_difference=next(iter(differences), None),
        fault=numbers.index(fork.fault_step)
        if fork and fork.fault_step and fork.fault_step in numbers
        else None,
        fork=shared if fork and fork.executed and shared < len(rows) else None,
    )


def _opening(steps: Sequence[Step]) -> int:
    return next((n for n, step in enumerate(steps) if step.source is Source.AGENT), len(steps))


def _by_position(
    ours: Sequence[_StepKey], theirs: Sequence[_StepKey], likeness: Likeness
) -> Iterator[AlignedRow]:
    for a, b in zip_longest(ours, theirs):
        yield AlignedRow(a.at if a else None, b.at if b else None, likeness)


def _alike(a: _StepKey, b: _StepKey) -> AlignedRow:
    same = a.calls != b.calls or not a.calls or a.result == b.result
    return AlignedRow(a.at, b.at, Likeness.SAME if same else Likeness.OTHER_RESULT)


def _agreeing_then_matched(ours: list[_StepKey], theirs: list[_StepKey]) -> Iterator[AlignedRow]:
    """Agreement is counted in calls, since one agent sends in one step what another sends in three."""
    flat = [[key for step in side for key in step.calls] for side in (ours, theirs)]
    agreed = next((n for n, (a, b) in enumerate(zip(*flat, strict=False)) if a != b), min(map(len, flat)))
    i = j = done_a = done_b = 0
    while True:
        a = ours[i] if i < len(ours) and done_a + len(ours[i].calls) <= agreed else None
        b = theirs[j] if j < len(theirs) and done_b + len(theirs[j].calls) <= agreed else None
        if a and b and (done_a, bool(a.calls)) != (done_b, bool(b.calls)):
            a, b = (a, None) if (done_a, bool(a.calls)) < (done_b, bool(b.calls)) else (None, b)
        if not a and not b:
            break
        yield _alike(a, b) if a and b else AlignedRow(a.at if a else None, b.at if b else None, Likeness.SAME)
        i, done_a = i + bool(a), done_a + (len(a.calls) if a else 0)
        j, done_b = j + bool(b), done_b + (len(b.calls) if b else 0)
    # The two steps at which they part belong side by side, whatever would match later.
    yield from _by_position(ours[i : i + 1], theirs[j : j + 1], Likeness.DIFFERENT)
    yield from _matched(ours[i + 1 :], theirs[j + 1 :])


def _matched(ours: list[_StepKey], theirs: list[_StepKey]) -> Iterator[AlignedRow]:
    keys = [[step.calls for step in side[:_MOST_MATCHED]] for side in (ours, theirs)]
    for _, i, end_i, j, end_j in SequenceMatcher(None, keys[0], keys[1]).get_opcodes():
        yield from _compared(ours[i:end_i], theirs[j:end_j])
    yield from _compared(ours[_MOST_MATCHED:], theirs[_MOST_MATCHED:])


def _compared(ours: Sequence[_StepKey], theirs: Sequence[_StepKey]) -> Iterator[AlignedRow]:
    for a, b in zip_longest(ours, theirs):
        if a and b and a.calls == b.calls:
            yield _alike(a, b)
        else:
            yield AlignedRow(a.at if a else None, b.at if b else None, Likeness.DIFFERENT)


def _read(stored: StoredTrial, workdir: str | None, settings: Settings) -> Iterator[_StepKey]:
    changes = grouped(stored.review.files, lambda change: change.step)
    waiting = iter(classify_calls(stored.trial, settings))
    for at, (step, kind) in enumerate(zip(stored.trial.steps, stored.review.kinds, strict=True)):
        made = changes.get(step.number, []) if len(step.calls) == 1 else []
        calls = [key for call in islice(waiting, len(step.calls)) if (key := _call_key(call, made, workdir))]
        if kind is Kind.FINAL:
            calls = [_FINISH]
        words = [step.message] if _FINISH in calls else [raw.output or "" for raw in step.calls]
        yield _StepKey(at, () if step.parent is not None else tuple(calls), "\n".join(words).strip())


def _call_key(call: ClassifiedCall, made: Sequence[FileChange], workdir: str | None) -> tuple[Hashable, ...]:
    """What the call does, in no agent's dialect. Empty for planning, waiting and moving about."""

    def place(path: str | None) -> str:
        return posixpath.normpath(posixpath.join(workdir or "", path or "."))

    if call.tool is Tool.FINISH:
        return _FINISH
    if call.tool in (Tool.PLAN, Tool.WAIT):
        return ()
    if call.command is not None:
        command = " ".join(call.command.split())
        if _ONLY_MOVES.fullmatch(command):
            return ()
        if (enters := _ENTERS.match(command)) and place(enters[1]) == place(workdir):
            command = command[enters.end() :]
        if looks := _ONLY_LOOKS.fullmatch(command):
            return looks[1], place(looks[2])
        if _ONLY_WRITES.match(command) and len(made) == 1 and made[0].content is not None:
            return "write", place(made[0].path), made[0].content.rstrip()
        return "run", command
    match call.operation:
        case ReadFile(path):
            return "cat", place(path)
        case RunSearch(pattern, query):
            return "search" if pattern or query else "ls", place(call.path), *filter(None, [pattern or query])
        case WriteFile(path, str(content), append=False):
            return "write", place(path), content.rstrip()
        case EditFile(path, edits):
            return "edit", place(path), *((edit.old, edit.new) for edit in edits)
    return call.tool, json.dumps(call.raw.arguments, sort_keys=True, default=str)
