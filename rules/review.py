"""All that the rules conclude about a trial."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from rules.calls.classified import ClassifiedCall, classify_calls
from rules.calls.commands import strongest
from rules.case import Case
from rules.registry import RULES
from rules.rule import FAILURES, Answer, Family, NotJudged, Rule
from rules.settings import Settings, outcome_of
from rules.signals.checks import last_check
from rules.signals.claims.closing import closing_of
from rules.signals.ending.last_steps import finish_calls, main_line
from rules.signals.ending.verdict import ending_of
from rules.signals.messages import messages_of
from rules.signals.programs import programs_by_step
from rules.signals.run import Run
from rules.signals.shape import NO_SANDBOX, has_sandbox
from rules.signals.timing import split_time
from rules.suspects.clues import clues_of
from rules.windows import WindowTable, window_of
from rules.workspace import reconstruct
from store.records import Action, Clue, EndedBy, FileChange, Kind, Outcome, Review, Source, Step, Stop, Trial

_log = logging.getLogger(__name__)
_KINDS = {action: Kind(action) for action in Action}


def review_all(cases: Sequence[Case], settings: Settings, windows: WindowTable | None = None) -> list[Review]:
    """Each stage takes all the trials in turn, which keeps its code in the processor's caches."""
    trials = [case.trial for case in cases]
    calls = [classify_calls(trial, settings) for trial in trials]
    files = [
        case.earlier.files if case.earlier else reconstruct(case.trial, own, settings)
        for case, own in zip(cases, calls, strict=True)
    ]
    runs = [_run(*parts, settings, windows) for parts in zip(cases, calls, files, strict=True)]
    reviews = [_facts(*parts) for parts in zip(cases, calls, runs, strict=True)]
    for rule in RULES.values():
        for case, run, result in zip(cases, runs, reviews, strict=True):
            kept = case.earlier if rule.id in case.unchanged else None
            answer = _kept(rule, kept) if kept else _ask(rule, run, result.outcome)
            if isinstance(answer, NotJudged):
                result.not_judged[rule.id] = answer.cause
            elif answer:
                result.findings.append(replace(answer, tag=rule.id))
    for run, result in zip(runs, reviews, strict=True):
        result.clues, result.untagged = _clues(run, result), _why_untagged(run, result)
    return reviews


def _run(
    case: Case,
    every_call: list[ClassifiedCall],
    files: list[FileChange],
    settings: Settings,
    windows: WindowTable | None,
) -> Run:
    line = main_line(case.trial)
    played = {step.number for step in line}
    calls = [call for call in every_call if call.step.number in played or call.step.parent is not None]
    finishes = finish_calls(calls, line)
    return Run(
        case.trial,
        settings,
        line,
        calls,
        last_check(calls, settings),
        ending_of(case.trial, line, finishes),
        closing_of(line, calls, finishes),
        window_of(case.trial, settings, windows),
        files,
        case.oracle_failed,
        case.others_ran_tests,
    )


def _facts(case: Case, every_call: list[ClassifiedCall], run: Run) -> Review:
    """The review, before any rule is asked."""
    trial, ending, closing = run.trial, run.ending, run.closing
    actions = _actions_by_step(trial, every_call)
    final = closing.step if closing and ending.by is EndedBy.CHOICE else None
    result = Review(
        outcome=outcome_of(trial, run.settings),
        kinds=[_kind(step, own, final) for step, own in zip(trial.steps, actions, strict=True)],
        actions=actions,
        ended_by=ending.by,
        limit=ending.limit,
        last_check=run.last_check.step,
        context_window=run.window,
        messages=case.earlier.messages if case.earlier else messages_of(trial),
        files=run.files,
        times=run.once(split_time).steps,
        programs=programs_by_step(run.calls),
    )
    if closing and not trial.running:
        result.claim, result.claim_step, result.claim_quote = closing.claim, closing.step, closing.quote
    return result


def _why_untagged(run: Run, result: Review) -> str | None:
    tagged = any(RULES[found.tag].family is Family.TAG for found in result.findings)
    if tagged or result.outcome not in FAILURES:
        return None
    return (
        run.ending.cause or result.not_judged.get("false_claim") or result.not_judged.get("stopped_halfway")
    )


def _ask(rule: Rule, run: Run, outcome: Outcome) -> Answer:
    # With no reward recorded, a test that failed in the verifier's log is a failure to explain.
    if outcome is Outcome.UNKNOWN and rule.family is Family.CAUSE:
        outcome = Outcome.FAILED if any(t.status == "failed" for t in run.trial.verifier.tests) else outcome
    if outcome not in rule.judges:
        return NotJudged("the outcome is unknown") if outcome is Outcome.UNKNOWN else None
    if rule.needs_sandbox and not run.once(has_sandbox):
        return NotJudged(NO_SANDBOX)
    try:
        return rule.judge(run)
    except Exception as error:
        _log.info("The rule %s failed on %s", rule.id, run.trial.path, exc_info=True)
        return NotJudged(f"the rule failed on this trial ({error!r})")


def _clues(run: Run, found: Review) -> list[Clue]:
    try:
        return clues_of(run, found.outcome, found.findings)
    except Exception:
        _log.info("The search for suspect steps failed on %s", run.trial.path, exc_info=True)
        return []


def _kept(rule: Rule, earlier: Review) -> Answer:
    if rule.id in earlier.not_judged:
        return NotJudged(earlier.not_judged[rule.id])
    return next((found for found in earlier.findings if found.tag == rule.id), None)


def _actions_by_step(trial: Trial, calls: list[ClassifiedCall]) -> list[list[Action]]:
    actions = iter([call.action for call in calls])
    return [list(islice(actions, len(step.calls))) for step in trial.steps]


def _kind(step: Step, actions: list[Action], final: int | None) -> Kind:
    if actions:
        return _KINDS[actions[0] if len(actions) == 1 else strongest(actions)]
    if step.source is not Source.AGENT:
        return Kind.HARNESS
    if step.stop is Stop.OUTPUT_LENGTH:
        return Kind.CUT_OFF
    only_thinks = step.reasoning and not step.message.strip()
    return Kind.FINAL if step.number == final and not only_thinks else Kind.THINKING
