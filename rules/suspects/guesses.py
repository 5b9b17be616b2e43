"""Steps that often explain a failure, though nothing in the trial ties them to this one."""

import re
from collections.abc import Iterator

from rules.signals.deliverables import PROGRAM_FILE
from rules.signals.not_found import OWN_NOTES
from rules.signals.run import Run
from rules.signals.scratch import is_scratch
from rules.suspects.origins import Origins, WorkFile
from store.records import Action, Change, Claim, Clue, EndedBy, Source

_NOTES_OR_HIDDEN = re.compile(r"\.(?:md|rst)$|(?:^|/)\.\w")
_MOST_FILES = 40
_SHORT_ANSWER = 200


def other_work(origins: Origins, named: list[WorkFile]) -> list[WorkFile]:
    """What it wrote that the task does not name. Tests, notes and scratch files count only if alone."""
    known = {origins.path_of(file.path) for file in named}
    left = [
        path
        for path, changes in origins.changes.items()
        if changes[-1].change is not Change.DELETED and path not in known and not OWN_NOTES.search(path)
    ]
    left = [path for path in left if not _is_aside(path)] or ([] if named else left)
    left.sort(key=lambda path: origins.changes[path][-1].step)
    files = [WorkFile(path, writes) for path in left[-_MOST_FILES:] if (writes := origins.of(path))]
    files = [file for file in files if file.main.typed]
    # In a repository the work is in the code that was there, and new files are mostly helpers.
    given = [
        f
        for f in files
        if PROGRAM_FILE.search(f.path) and origins.changes[f.path][0].change is Change.MODIFIED
    ]
    return _latest_large(given) + _latest_large([file for file in files if file not in given])


def _is_aside(path: str) -> bool:
    return is_scratch(path) or bool(_NOTES_OR_HIDDEN.search(path))


def _latest_large(files: list[WorkFile]) -> list[WorkFile]:
    """Of the files with much written in them, the latest first: earlier ones were more often tried out."""
    largest = max((len(file.main.text) for file in files), default=0)
    return sorted(files, key=lambda file: (3 * len(file.main.text) < largest, -file.main.step))


def guesses(run: Run, origins: Origins, named: list[WorkFile], others: list[WorkFile]) -> list[list[Clue]]:
    """In groups of a kind, the likeliest first."""
    replies = [step for step in run.trial.steps if step.source is Source.AGENT] or run.trial.steps
    end = [(replies[-1].number, "the run ended here")]
    files = [[(write.step, f"`{path}` was {write.deed}") for write in writes] for path, writes in others]
    roots = [list(_roots(run, origins, file)) for file in named[:1]]
    acts = list(_last_acts(run))
    finished = run.ending.by is EndedBy.CHOICE and run.closing and run.closing.claim is not Claim.NOT_CLAIMED
    groups = [*roots, *files[:2], acts + end, *files[2:]] if finished else [end, *roots, *files[:1], acts]
    return [[Clue(step, reason, guess=True) for step, reason in group] for group in groups]


def _roots(run: Run, origins: Origins, file: WorkFile) -> Iterator[tuple[int, str]]:
    """A short answer was worked out before it was written. A rewrite often keeps an old fault."""
    before = [c.step.number for c in run.calls if c.step.number < file.main.step and c.output]
    if (
        before
        and file.main.typed
        and len(file.main.text) < _SHORT_ANSWER
        and not PROGRAM_FILE.search(file.path)
    ):
        yield before[-1], f"this is the last thing that it saw before it wrote `{file.path}`"
    if path := origins.path_of(file.path):
        first = origins.changes[path][0]
        if first.step < file.main.step and first.change is not Change.DELETED:
            yield first.step, f"`{file.path}` was first written here"


def _last_acts(run: Run) -> Iterator[tuple[int, str]]:
    acts = [call for call in run.calls if call.acts and not call.refused]
    # A write of which no file is known, such as a checkout, counts too.
    changes = {call.step.number for call in acts if call.action is Action.WRITE} - {c.step for c in run.files}
    changes |= {change.step for change in run.files if not _is_aside(change.path)}
    if changes:
        yield max(changes), "this is its last change, scratch files aside"
    if acts:
        longest = max(reversed(acts), key=lambda call: sum(map(len, call.texts)))
        yield longest.step.number, "this is the longest thing that it wrote or ran"
        yield acts[-1].step.number, "this is the last thing that it wrote or ran"
