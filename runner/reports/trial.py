"""`runner show`: one trial, or its workspace."""

from collections.abc import Iterator
from dataclasses import asdict

from rules.rule import Family
from rules.workspace import files_at
from runner.reports.printable import Printable
from store.records import Action, Kind, Review, Spent, Step, StoredTrial, UserError
from store.text import one_line
from tui.reports.trial import step_card, trial_page
from tui.reports.workspace import workspace_page

type _Reviewed = tuple[Step, Kind, list[Action]]

_STEP_COLUMNS = ("step", "source", "kind", "message")
_CALL_COLUMNS = ("position", "tool", "arguments", "command", "action", "status", "exit_code", "output")
_FILE_COLUMNS = ("path", "step", "change", "fidelity", "note", "content")


def check_step(stored: StoredTrial, number: int) -> None:
    numbers = [step.number for step in stored.trial.steps]
    if number not in numbers:
        nearest = min(numbers, key=lambda known: abs(known - number), default=None)
        cure = f"The nearest is {nearest}." if numbers else "It has no steps."
        raise UserError(f"{one_line(stored.trial.name)} has no step {number}. {cure}")


def trial_report(stored: StoredTrial, only: int | None = None) -> Printable:
    reviewed = zip(stored.trial.steps, stored.review.kinds, stored.review.actions, strict=True)
    steps = [item for item in reviewed if only in (None, item[0].number)]
    return Printable(
        lambda: trial_page(stored) if only is None else [step_card(stored, *steps[0][:2])],
        lambda: _as_json(stored, steps),
        lambda: (_STEP_COLUMNS + _CALL_COLUMNS, _as_rows(steps)),
    )


def workspace_report(stored: StoredTrial, step: int | None) -> Printable:
    rows = [
        [getattr(file, name) for name in _FILE_COLUMNS]
        for file in files_at(stored.review.files, step).values()
    ]
    return Printable(
        lambda: workspace_page(stored, step),
        lambda: [dict(zip(_FILE_COLUMNS, row, strict=True)) for row in rows],
        lambda: (_FILE_COLUMNS, rows),
    )


def _as_json(stored: StoredTrial, steps: list[_Reviewed]) -> dict[str, object]:
    review = stored.review
    return {
        "trial_id": stored.trial_id,
        **asdict(stored.trial),
        "outcome": review.outcome,
        "owner": stored.owner,
        "ended_by": review.ended_by,
        "limit": review.limit,
        "claim": stored.claim,
        "claim_step": review.claim_step,
        "claim_quote": review.claim_quote,
        "suspects": [asdict(suspect) for suspect in stored.suspects],
        "findings": [asdict(tag) for tag in stored.tags],
        "tags": [asdict(tag) for tag in stored.tags if tag.family in (Family.TAG, Family.OWN)],
        "not_judged": review.not_judged,
        "time": asdict(Spent.sum(review.times.values())) if review.times else None,
        "replay": asdict(stored.replay) if stored.replay else None,
        "labels": [asdict(label) for label in stored.labels],
        "steps": [_step_json(review, *item) for item in steps],
    }


def _step_json(review: Review, step: Step, kind: Kind, actions: list[Action]) -> dict[str, object]:
    calls = [asdict(call) | {"action": action} for call, action in zip(step.calls, actions, strict=True)]
    spent = review.times.get(step.number)
    used = {"program": review.programs.get(step.number), "time": asdict(spent) if spent else None}
    return asdict(step) | {"kind": kind, "calls": calls} | used


def _as_rows(steps: list[_Reviewed]) -> Iterator[tuple[object, ...]]:
    """One row a call, and one for a step that has none."""
    for step, kind, actions in steps:
        start = (step.number, step.source, kind, step.message)
        for n, (call, action) in enumerate(zip(step.calls, actions, strict=True), 1):
            asked = call.tool, call.arguments, call.command, action
            yield *start, n, *asked, call.status, call.exit_code, call.output
        if not step.calls:
            yield *start, *[None] * len(_CALL_COLUMNS)
