"""What points at the steps of a failed trial, strongest first.

Two clues need more than the one trial, and are in the `suspects` view: a replay, and a passing attempt.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from rules.registry import RULES
from rules.rule import FAILURES, Family
from rules.signals.named_paths import failures, task_paths
from rules.signals.run import Run
from rules.suspects.failing_tests import traced
from rules.suspects.guesses import guesses, other_work
from rules.suspects.origins import Origins, WorkFile
from store.records import Clue, EndedBy, Finding, Outcome

# These say where the time went. Work that was handed in all the same is the better place to start.
_ABOUT_TIME = ("slow_model", "long_waits")
_BLAMELESS_CAUSES = ("idle_after_finish",)
# The other tags say how the run ended, or that nobody judged it.
_POINTING_TAGS = ("context_rot", "tool_hallucination", "one_shot")
_NEAR_THE_END = 3
"""Calls. An agent that goes on for longer after a tagged step has usually got over it."""
_STEP = re.compile(r"\b[Ss]tep (\d{1,9})")
_MOST_FILES = 40
_KEPT = 3


def clues_of(run: Run, outcome: Outcome, findings: list[Finding]) -> list[Clue]:
    failed = outcome in FAILURES or (outcome is Outcome.UNKNOWN and _may_have_failed(run))
    if not failed or not run.trial.steps:
        return []
    origins = Origins(run)
    named = [
        WorkFile(path, writes) for path in run.once(task_paths)[:_MOST_FILES] if (writes := origins.of(path))
    ]
    named.sort(key=lambda file: (not file.main.typed, -len(file.main.text)))
    others = other_work(origins, named)
    work = [*named, *others]
    tests = [list(traced(run, failure, origins, work)) for failure in run.once(failures)]
    task = [[Clue(w.step, f"the task names `{path}`, {w.deed}") for w in writes] for path, writes in named]
    main = min(sum(file.main.typed for file in named), 2)
    decisive, lesser = _of_findings(run, findings, work)
    clues = [*_in_turns([*decisive, *tests, *task[:main], *lesser, *task[main:]])]
    clues += _in_turns(guesses(run, origins, named, others))
    if any(finding.tag == "environment" for finding in findings):
        clues = [replace(clue, guess=not clue.rule) for clue in clues]
    return _strongest(clues)


def _may_have_failed(run: Run) -> bool:
    """No reward is recorded, but the verifier left a log, and it is not one of tests that all passed."""
    verifier = run.trial.verifier
    return not run.trial.running and bool(run.once(failures) if verifier.tests else verifier.output.strip())


def _of_findings(run: Run, findings: list[Finding], work: list[WorkFile]) -> tuple[list[list[Clue]], ...]:
    """The clues that come before the agent's files, and those that come after them."""
    decisive, slow, tags = [], [], []
    late = min((call.step.number for call in run.calls[-_NEAR_THE_END:]), default=0)
    worked = work[0].main.step if work and run.ending.by is EndedBy.CHOICE else 0
    for found in sorted(findings, key=lambda found: -RULES[found.tag].rank):
        # A loop that it left, to do the work and finish, did not fail the run.
        if (
            not found.steps
            or found.tag in _BLAMELESS_CAUSES
            or (found.tag == "loop" and max(found.steps) < worked)
        ):
            continue
        if found.tag in _ABOUT_TIME:
            slow.append(_of_finding(found))
        elif RULES[found.tag].family is Family.CAUSE:
            decisive.append(_of_finding(found))
        elif found.tag in _POINTING_TAGS and max(found.steps) >= late:
            tags.append(_of_finding(found))
    return decisive, slow + tags


def _of_finding(found: Finding) -> list[Clue]:
    """It starts at the step that its reason names, or else at its last."""
    title, named = RULES[found.tag].title, set(map(int, _STEP.findall(found.reason)))
    first, *others = sorted(found.steps, key=lambda step: (step not in named, -step))
    also = [Clue(step, f"{title}: here too, as at step {first}", rule=found.tag) for step in others[:1]]
    return [Clue(first, f"{title}: {found.reason}", rule=found.tag), *also]


def _in_turns(groups: list[list[Clue]]) -> Iterator[Clue]:
    """The best of each group, then the second best of each, and so on."""
    for turn in range(max(map(len, groups), default=0)):
        yield from (group[turn] for group in groups if turn < len(group))


def _strongest(clues: list[Clue]) -> list[Clue]:
    """Each test's first clue, and enough others to leave three steps if a person rejects every finding."""
    kept, tests, settled = [], set[str | None](), set[int]()
    for clue in clues:
        if (clue.test and clue.test not in tests) or (clue.step not in settled and len(settled) < _KEPT):
            kept.append(clue)
            tests.add(clue.test)
            if not clue.rule:
                settled.add(clue.step)
    return kept
