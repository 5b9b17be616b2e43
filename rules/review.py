"""All that the rules conclude about one trial."""

from collections.abc import Callable
from importlib import import_module
from itertools import islice

from rules.calls.classified import ClassifiedCall, moves_of
from rules.calls.commands import strongest
from rules.findings.about import ABOUT
from rules.findings.run import Answer, NotJudged, Run
from rules.settings import Settings
from rules.signals.checks import last_check
from rules.signals.claims.closing import closing_of
from rules.signals.ending import ending_of, finish_calls, main_line
from rules.windows import WindowTable, window_of
from rules.workspace import reconstruct
from store.records import Action, EndedBy, Kind, Outcome, Review, Source, Step, Stop, Tag, Trial

RULES: dict[Tag, Callable[[Run], Answer]] = {
    tag: getattr(import_module(f"rules.findings.{tag}"), tag) for tag in Tag
}
_KINDS = {action: Kind(action) for action in Action}


def review(
    trial: Trial, settings: Settings, oracle_failed: bool = False, windows: WindowTable | None = None
) -> Review:
    """`oracle_failed`: the reference solution was scored on this task version here, and never passed."""
    every_move, line = moves_of(trial, settings), main_line(trial)
    actions = _actions_by_step(trial, every_move)
    played = {step.number for step in line}
    moves = [move for move in every_move if move.step.number in played or move.step.parent is not None]
    finishes = finish_calls(moves, line)
    ending, closing = ending_of(trial, line, finishes), closing_of(line, moves, finishes)
    window, check = window_of(trial, settings, windows), last_check(moves, settings)
    final = closing.step if closing and ending.by is EndedBy.CHOICE else None
    result = Review(
        outcome=outcome_of(trial, settings),
        kinds=[_kind(step, own, final) for step, own in zip(trial.steps, actions, strict=True)],
        actions=actions,
        ended_by=ending.by,
        limit=ending.limit,
        last_check=check.step,
        context_window=window,
        files=reconstruct(trial, every_move, settings),
    )
    if closing and not trial.running:
        result.claim, result.claim_step, result.claim_quote = closing.claim, closing.step, closing.quote
    if result.outcome is not Outcome.PASSED:
        _tag(Run(trial, settings, moves, check.since, ending, closing, window, oracle_failed), result)
    return result


def outcome_of(trial: Trial, settings: Settings) -> Outcome:
    if trial.reward is not None:
        return Outcome.PASSED if trial.reward >= settings.pass_threshold else Outcome.FAILED
    return Outcome.ERRORED if trial.crash else Outcome.UNKNOWN


def _tag(run: Run, result: Review) -> None:
    has_verdict = result.outcome is not Outcome.UNKNOWN
    for tag, rule in RULES.items():
        can_judge = has_verdict or not ABOUT[tag].needs_verdict
        answer = rule(run) if can_judge else NotJudged("the outcome is unknown")
        if isinstance(answer, NotJudged):
            result.not_judged[tag] = answer.cause
        elif answer:
            result.findings.append(answer)
    if has_verdict and not result.findings:
        causes = result.not_judged
        result.untagged = run.ending.cause or causes.get(Tag.FALSE_CLAIM) or causes.get(Tag.STOPPED_HALFWAY)


def _actions_by_step(trial: Trial, moves: list[ClassifiedCall]) -> list[list[Action]]:
    actions = (move.action for move in moves)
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
