"""What points at the steps of a failed trial, strongest first.

Two clues need more than the one trial, and are in the `suspects` view: a replay, and a passing attempt.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rules.registry import RULES
from rules.rule import FAILURES, Family
from rules.signals.named_paths import failures, task_paths
from rules.signals.not_found import OWN_NOTES
from rules.signals.run import Run
from rules.suspects.failing_tests import traced
from rules.suspects.origins import Origins, Write
from store.records import Action, Change, Claim, Clue, EndedBy, Finding, Outcome, Source

# These say where the time went. Work that was handed in all the same is the better place to start.
_ABOUT_TIME = ("slow_model", "long_waits")
# The other tags say how the run ended, or that nobody judged it.
_POINTING_TAGS = ("context_rot", "tool_hallucination", "one_shot")
_BLAMELESS_CAUSES = ("idle_after_finish",)
_NEAR_THE_END = 3
"""Calls. An agent that goes on for longer after a tagged step has usually got over it."""
_SCRATCH = re.compile(
    r"^/(?:var/)?tmp/|(?:^|/)(?:tests?/|\.|__pycache__)|\.(?:md|rst|log|bak|backup|orig|tmp|diff|patch)$"
    r"|(?:^|/)(?:test|repro|debug|check|verify|inspect|explore|bench|tmp|scratch)[^/]*$|_test\.\w+$"
)
_STEP = re.compile(r"\b[Ss]tep (\d{1,9})")
_MOST_FILES = 40
_KEPT = 6
"""Steps, so that three are left when a person rejects a finding."""


def clues_of(run: Run, outcome: Outcome, findings: list[Finding]) -> list[Clue]:
    if not run.trial.steps or not (
        outcome in FAILURES or (outcome is Outcome.UNKNOWN and _may_have_failed(run))
    ):
        return []
    origins = Origins(run)
    named = [(path, writes) for path in run.once(task_paths)[:_MOST_FILES] if (writes := origins.of(path))]
    named.sort(key=lambda file: (not file[1][0].typed, -len(file[1][0].text)))
    others = _other_work(run, origins, {origins.path_of(path) for path, _ in named})
    work = [(path, write) for path, writes in (*named, *others) for write in writes]
    tests = [list(traced(run, failure, origins, work)) for failure in run.once(failures)]
    task = [[Clue(w.step, f"the task names `{path}`, {w.deed}") for w in writes] for path, writes in named]
    guesses = [
        [Clue(w.step, f"`{path}` was {w.deed}", guess=True) for w in writes] for path, writes in others
    ]
    causes = _of_findings(
        f for f in findings if RULES[f.tag].family is Family.CAUSE and f.tag not in _BLAMELESS_CAUSES
    )
    late = min((move.step.number for move in run.moves[-_NEAR_THE_END:]), default=0)
    tags = _of_findings(f for f in findings if f.tag in _POINTING_TAGS and max(f.steps, default=0) >= late)
    decisive = [clues for clues in causes if clues[0].rule not in _ABOUT_TIME]
    slow = [clues for clues in causes if clues[0].rule in _ABOUT_TIME]
    found = [*decisive, *tests, *task[:2], *slow, *tags, *task[2:]]
    replies = [step for step in run.trial.steps if step.source is Source.AGENT] or run.trial.steps
    end = Clue(replies[-1].number, "the run ended here", guess=True)
    if run.ending.by is not EndedBy.CHOICE or not run.closing or run.closing.claim is Claim.NOT_CLAIMED:
        guesses.insert(0, [end])
    clues = [*_in_turns(found), *_in_turns([*guesses[:2], list(_last_acts(run)), *guesses[2:]]), end]
    if any(finding.tag == "environment" for finding in findings):
        clues = [replace(clue, guess=not clue.rule) for clue in clues]
    return _strongest(clues)


def _may_have_failed(run: Run) -> bool:
    """No reward is recorded, but the verifier left a log, and it is not one of tests that all passed."""
    verifier = run.trial.verifier
    return not run.trial.running and bool(run.once(failures) if verifier.tests else verifier.output.strip())


def _of_findings(findings: Iterable[Finding]) -> list[list[Clue]]:
    """The highest rank first."""
    return [_of_finding(f) for f in sorted(findings, key=lambda found: -RULES[found.tag].rank) if f.steps]


def _of_finding(found: Finding) -> list[Clue]:
    """It starts at the step that its reason names, or else at its last. A loop starts where it was entered."""
    title, named = RULES[found.tag].title, set(map(int, _STEP.findall(found.reason)))
    steps = sorted(found.steps, reverse=found.tag != "loop")
    first, *others = sorted(steps, key=lambda step: step not in named)
    also = [Clue(step, f"{title}: here too, as at step {first}", rule=found.tag) for step in others[:1]]
    return [Clue(first, f"{title}: {found.reason}", rule=found.tag), *also]


def _other_work(run: Run, origins: Origins, named: set[str | None]) -> list[tuple[str, list[Write]]]:
    """The files that the agent left, without its tests, notes and scratch files unless there is no other."""
    left = [
        path
        for path, changes in origins.changes.items()
        if changes[-1].change is not Change.DELETED and path not in named and not OWN_NOTES.search(path)
    ]
    left = [path for path in left if not _SCRATCH.search(path)] or ([] if named else left)
    left.sort(key=lambda path: origins.changes[path][-1].step)
    files = [
        (path, writes) for path in left[-_MOST_FILES:] if (writes := origins.of(path)) and writes[0].typed
    ]
    # Of the files with much written in them, the latest first: the earlier ones were more often tried out.
    largest = max((len(writes[0].text) for _, writes in files), default=0)
    return sorted(files, key=lambda f: (3 * len(f[1][0].text) < largest, -f[1][0].step))


def _in_turns(groups: list[list[Clue]]) -> Iterator[Clue]:
    """The best of each group, then the second best of each, and so on."""
    for turn in range(max(map(len, groups), default=0)):
        yield from (group[turn] for group in groups if turn < len(group))


def _last_acts(run: Run) -> Iterator[Clue]:
    acts = [move for move in run.moves if move.action in (Action.WRITE, Action.EXECUTE) and not move.refused]
    # A write of which no file is known, such as a checkout, counts too.
    changes = {move.step.number for move in acts if move.action is Action.WRITE} - {c.step for c in run.files}
    changes |= {change.step for change in run.files if not _SCRATCH.search(change.path)}
    if changes:
        yield Clue(max(changes), "this is its last change, scratch files aside", guess=True)
    if acts:
        longest = max(reversed(acts), key=lambda move: sum(map(len, move.texts)))
        yield Clue(longest.step.number, "this is the longest thing that it wrote or ran", guess=True)
        yield Clue(acts[-1].step.number, "this is the last thing that it wrote or ran", guess=True)


def _strongest(clues: list[Clue]) -> list[Clue]:
    """Each test's first clue, and for the first few steps, the clues up to one that no person can reject."""
    kept, tests, settled = [], set(), set()
    for clue in clues:
        if (clue.test and clue.test not in tests) or (clue.step not in settled and len(settled) < _KEPT):
            kept.append(clue)
            tests.add(clue.test)
            if not clue.rule:
                settled.add(clue.step)
    return kept
