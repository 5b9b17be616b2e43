"""All that the rules conclude about one trial."""

from rules.settings import Settings
from store.records import Action, EndedBy, Kind, Outcome, Review, Source, Trial


def outcome_of(trial: Trial, settings: Settings) -> Outcome:
    if trial.reward is not None:
        return Outcome.PASSED if trial.reward >= settings.pass_threshold else Outcome.FAILED
    return Outcome.ERRORED if trial.crash else Outcome.UNKNOWN


def review(trial: Trial, settings: Settings, oracle_failed: bool = False) -> Review:
    """`oracle_failed`: the reference solution was scored on this task version here, and never passed."""
    actions = [[Action.OTHER for _ in step.calls] for step in trial.steps]
    kinds = [
        Kind.OTHER if step.calls else Kind.THINKING if step.source is Source.AGENT else Kind.HARNESS
        for step in trial.steps
    ]
    return Review(outcome_of(trial, settings), kinds, actions, EndedBy.OTHER)
