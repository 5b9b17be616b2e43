"""All that the rules conclude about one trial."""

import logging
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from rules.calls.classified import ClassifiedCall, classify_calls
from rules.calls.commands import strongest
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
from store.records import Action, Clue, EndedBy, Kind, Outcome, Review, Source, Step, Stop, Trial

_log = logging.getLogger(__name__)
_KINDS = {action: Kind(action) for action in Action}


def review(
    trial: Trial,
    settings: Settings,
    oracle_failed: bool = False,
    windows: WindowTable | None = None,
    earlier: Review | None = None,
    unchanged: Collection[str] = (),
    others_ran_tests: bool = False,
) -> Review:
    """`oracle_failed`: the reference solution was scored on this task version here, and never passed.

    `others_ran_tests`: this pass ran no test, and another trial of its task version did.
    From an `earlier` review of the same trial, the files and the answers of the `unchanged` rules are kept.
    """
    every_call, line = classify_calls(trial, settings), main_line(trial)
    actions = _actions_by_step(trial, every_call)
    played = {step.number for step in line}
    calls = [call for call in every_call if call.step.number in played or call.step.parent is not None]
    finishes = finish_calls(calls, line)
    ending, closing = ending_of(trial, line, finishes), closing_of(line, calls, finishes)
    window, check = window_of(trial, settings, windows), last_check(calls, settings)
    final = closing.step if closing and ending.by is EndedBy.CHOICE else None
    result = Review(
        outcome=outcome_of(trial, settings),
        kinds=[_kind(step, own, final) for step, own in zip(trial.steps, actions, strict=True)],
        actions=actions,
        ended_by=ending.by,
        limit=ending.limit,
        last_check=check.step,
        context_window=window,
        messages=earlier.messages if earlier else messages_of(trial),
        files=earlier.files if earlier else reconstruct(trial, every_call, settings),
    )
    if closing and not trial.running:
        result.claim, result.claim_step, result.claim_quote = closing.claim, closing.step, closing.quote
    run = Run(
        trial,
        settings,
        line,
        calls,
        check.since,
        ending,
        closing,
        window,
        result.files,
        oracle_failed,
        others_ran_tests,
    )
    result.times, result.programs = run.once(split_time).steps, programs_by_step(calls)
    for rule in RULES.values():
        answer = _kept(rule, earlier) if earlier and rule.id in unchanged else _ask(rule, run, result.outcome)
        if isinstance(answer, NotJudged):
            result.not_judged[rule.id] = answer.cause
        elif answer:
            result.findings.append(replace(answer, tag=rule.id))
    result.clues = _clues(run, result)
    tagged = any(RULES[found.tag].family is Family.TAG for found in result.findings)
    if result.outcome in FAILURES and not tagged:
        causes = result.not_judged
        result.untagged = ending.cause or causes.get("false_claim") or causes.get("stopped_halfway")
    return result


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
    actions = (call.action for call in calls)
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
