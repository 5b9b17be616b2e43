"""Reading a run's steps as actions and observations.

A call's `output` is always what the agent was shown. Where a fault altered it, the step's
`notes["fault"]` holds the true result. An operation is a user step with `notes["operation"]`.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace

from store.records import Call, Source, Status, Step, Trial

FAULT = "fault"
OPERATION = "operation"
_SEAL = "transcript_sha256"


def places(steps: Sequence[Step]) -> list[tuple[int, int]]:
    """For each of the agent's own actions, the index of its step and its index among that step's calls."""
    return [
        (index, position)
        for index, step in enumerate(steps)
        for position, call in enumerate(step.calls)
        if call.output is not None
    ]


def answered(steps: Sequence[Step]) -> bool:
    """True where the last step is the agent's final answer."""
    return steps[-1].source is Source.AGENT and not (steps[-1].calls or steps[-1].feedback)


def staged(steps: Sequence[Step]) -> bool:
    """True where the task had several stages, each with its own conversation and verifier."""
    return any(step.segment for step in steps)


def query_of(step: Step) -> tuple[str, str] | None:
    """The harness's query at this step, with the environment's reply."""
    note = step.notes.get(OPERATION, {})
    return (note["query"], note["reply"]) if "query" in note else None


def true_calls(step: Step) -> list[Call]:
    """The step's calls with what the environment really answered."""
    calls = list(step.calls)
    if fault := step.notes.get(FAULT):
        calls[fault["position"] - 1] = replace(
            calls[fault["position"] - 1],
            output=fault["true_output"],
            exit_code=fault["true_exit_code"],
            status=Status(fault["true_status"]),
        )
    return calls


def as_happened(trial: Trial) -> Trial:
    """With what the environment really answered."""
    return replace(trial, steps=[replace(step, calls=true_calls(step)) for step in trial.steps])


def as_shown(steps: Sequence[Step]) -> list[Step]:
    """The steps without anything that the agent could not see."""
    return [replace(step, notes={}, changes=None) for step in steps]


def digest(steps: Sequence[Step]) -> str:
    """A hash of all that the agent said and was shown."""
    shown = [
        (s.source, s.message, s.reasoning, s.feedback, [(c.tool, c.arguments, c.output) for c in s.calls])
        for s in steps
    ]
    return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()


def seal(trial: Trial) -> None:
    """Note the steps' hash as the run saves them."""
    trial.setup[_SEAL] = digest(trial.steps)


def intact(trial: Trial) -> bool:
    """False where the record no longer reads as the run saved it."""
    return bool(trial.steps) and trial.setup.get(_SEAL) in (None, digest(trial.steps))
