"""One trial as text, JSON or CSV."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from rules.findings.about import ABOUT
from rules.signals.ending import LIMITS
from runner.cli.options import Format
from runner.cli.output import console, print_json, print_rows, say
from store.records import Action, Call, EndedBy, Kind, Outcome, Status, Step, StoredTrial, Tag, UserError
from store.text import one_line, visible
from tui.drawing.words import step_count
from tui.reports.decisions import figure, ruling

_SHORT_LINES, _SHORT_WIDTH, _SHORT_FACT, _FAILED_TESTS = 7, 200, 1000, 10
_COLOURS = {
    Kind.DISCOVER: "blue",
    Kind.READ: "green",
    Kind.WRITE: "red",
    Kind.EXECUTE: "dark_orange",
}
_COLUMNS = (
    "step",
    "source",
    "kind",
    "message",
    "position",
    "tool",
    "arguments",
    "command",
    "action",
    "status",
    "exit_code",
    "output",
)


@dataclass(slots=True)
class _Reviewed:
    step: Step
    kind: Kind
    actions: list[Action]


def check_step(stored: StoredTrial, number: int) -> None:
    numbers = [step.number for step in stored.trial.steps]
    if number not in numbers:
        nearest = min(numbers, key=lambda known: abs(known - number), default=None)
        cure = f"The nearest is {nearest}." if numbers else "It has no steps."
        raise UserError(f"{one_line(stored.trial.name)} has no step {number}. {cure}")


def print_trial(stored: StoredTrial, only: int | None, format: Format, *, full: bool) -> None:
    reviewed = map(_Reviewed, stored.trial.steps, stored.review.kinds, stored.review.actions)
    steps = [item for item in reviewed if only in (None, item.step.number)]
    if format is Format.JSON:
        print_json(_as_json(stored, steps))
    elif format is Format.CSV:
        print_rows(_COLUMNS, (row for item in steps for row in _as_rows(item)), format)
    elif only is not None:
        _print_step(stored, steps[0], full=True)
    else:
        _print_summary(stored, full=full)
        for item in steps:
            print()
            _print_step(stored, item, full=full)
        _print_verifier(stored, full=full)
        if not full and steps:
            say("\nLong texts are shortened. --step N and --full show them whole.")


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
        "tags": [asdict(tag) for tag in stored.tags],
        "not_judged": review.not_judged,
        "labels": [asdict(label) for label in stored.labels],
        "steps": [
            asdict(item.step)
            | {
                "kind": item.kind,
                "calls": [
                    asdict(call) | {"action": action}
                    for call, action in zip(item.step.calls, item.actions, strict=True)
                ],
            }
            for item in steps
        ],
    }


def _as_rows(item: _Reviewed) -> Iterator[tuple[object, ...]]:
    """One row a call, and one for a step that has none."""
    step = item.step
    start = (step.number, step.source, item.kind, step.message)
    for position, (call, action) in enumerate(zip(step.calls, item.actions, strict=True), 1):
        yield (
            *start,
            position,
            call.tool,
            call.arguments,
            call.command,
            action,
            call.status,
            call.exit_code,
            call.output,
        )
    if not step.calls:
        yield (*start, *[None] * (len(_COLUMNS) - len(start)))


def _heading(text: str, style: str = "") -> None:
    console().print(one_line(text, 400), style=f"bold {style}", soft_wrap=True)


def _titled(tag: str) -> str:
    """With the title that the summary and the reviewer give it, where that says more."""
    title = ABOUT[Tag(tag)].title.lower() if tag in Tag else ""
    return f"{tag} ({title})" if title and title != tag.replace("_", " ") else tag


def _joined(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part)


def _print_summary(stored: StoredTrial, *, full: bool) -> None:
    _heading(f"{stored.trial.name}  (trial {stored.trial_id})")
    for label, value in _facts(stored):
        if value:
            print(f"  {label:<11}{one_line(value, _SHORT_FACT)}")
            if full and (len(value) > _SHORT_FACT or "\n" in value):
                _print_text("", value, full=True)
        if full and label == "Exception" and stored.trial.crash:
            _print_text("traceback", stored.trial.crash.traceback, full=True)
    for tag in stored.tags:
        place = f"step{'s' * (len(tag.steps) > 1)} {', '.join(map(str, tag.steps))}" if tag.steps else ""
        print()
        _heading(_joined(_titled(tag.tag), place, tag.origin == "human" and "set by a person"), "yellow")
        print(f"  {one_line(tag.reason, sys.maxsize if full else _SHORT_FACT)}")
        _print_text("", tag.evidence, full=True)


def _facts(stored: StoredTrial) -> Iterator[tuple[str, str | None]]:
    trial, review = stored.trial, stored.review
    reward = trial.reward is not None and f"reward {trial.reward:g}"
    yield (
        "Outcome",
        _joined(
            "running" if trial.running else review.outcome, reward, stored.owner and f"owner: {stored.owner}"
        ),
    )
    if (written := trial.verifier.reward_file) is not None and written != trial.reward:
        yield "", f"reward.txt says {written:g}, but result.json stands"
    if len(rewards := trial.verifier.rewards) > 1:
        yield (
            "Rewards",
            _joined(
                *(f"{key} {'unknown' if value is None else f'{value:g}'}" for key, value in rewards.items())
            ),
        )
    yield "Exception", _joined(trial.crash.type, trial.crash.message) if trial.crash else None
    yield "Problem", trial.problem
    yield "Task", trial.task
    yield "Job", _joined(trial.job.name, trial.variant, trial.role != "attempt" and trial.role)
    yield "Agent", _joined(trial.agent, trial.agent_version, trial.model)
    endings = {
        EndedBy.CHOICE: "by the agent's choice",
        EndedBy.LIMIT: "by a limit",
        EndedBy.OTHER: "neither by choice nor by a known limit",
    }
    if not trial.running:
        yield "Ended", f"by {LIMITS[review.limit]}" if review.limit in LIMITS else endings[review.ended_by]
    yield (
        "Claim",
        _joined(stored.claim, review.claim_step and f"step {review.claim_step}", review.claim_quote),
    )
    yield (
        "Used",
        _joined(
            step_count(trial.steps),
            trial.input_tokens is not None and f"{trial.input_tokens:,} tokens in",
            trial.output_tokens is not None and f"{trial.output_tokens:,} out",
            trial.cost_usd is not None and f"${trial.cost_usd:,.4f}",
            trial.duration_s is not None and f"{trial.duration_s:,.1f} s",
        ),
    )
    if review.outcome in (Outcome.FAILED, Outcome.ERRORED) and not stored.tags:
        yield "Untagged", review.untagged or "its tags were rejected"
    for tag, cause in review.not_judged.items():
        yield "Not judged", f"{tag}: {cause}"
    yield "Path", trial.path


def _print_step(stored: StoredTrial, item: _Reviewed, *, full: bool) -> None:
    step = item.step
    tags = [tag.tag for tag in stored.tags if step.number in tag.steps]
    segment = step.segment + (f" (started at step {step.parent})" if step.parent is not None else "")
    title = _joined(f"Step {step.number}", step.source, item.kind is not Kind.HARNESS and item.kind, segment)
    _heading(title + (f"  ◀ {', '.join(tags)}" if tags else ""), _COLOURS.get(item.kind, ""))
    _print_text("thinks", step.reasoning, full=full)
    _print_text("says", step.message, full=full)
    for call in step.calls:
        _print_call(call, full=full)
    _print_text("harness", step.feedback, full=full)
    if isinstance(fault := step.notes.get("fault"), dict):
        shown = f"The agent was shown a false result ({fault.get('condition')}). The true one was:"
        _print_text("fault", f"{shown}\n{fault.get('true_output')}", full=full)
    if isinstance(decision := step.notes.get("router"), dict):
        _print_text("router", f"{ruling(decision)}, utility {figure('utility', decision)}", full=full)
    if not (step.calls or step.feedback or step.message.strip() or step.reasoning.strip()):
        _print_text("", "(empty)", full=full)


def _print_call(call: Call, *, full: bool) -> None:
    if call.command is not None:
        _print_text("$", call.command.strip() or "(nothing typed)", full=full)
    else:
        _print_text("calls", call.tool, full=full)
        for key, value in call.arguments.items():
            shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            _print_text("", f"{key}:\n{shown}" if "\n" in shown else f"{key}: {shown}", full=full)
    if call.exit_code is not None:
        label = f"exit {call.exit_code}"
    else:
        label = call.status if call.status is not Status.UNKNOWN else "screen" if call.on_screen else "result"
    if call.output is not None:
        _print_text(label, call.output if call.output.strip() else "(no output)", full=full)
    elif not call.on_screen:
        _print_text(label, "(none recorded)", full=full)


def _print_verifier(stored: StoredTrial, *, full: bool) -> None:
    verifier = stored.trial.verifier
    if not verifier.tests and not verifier.output:
        return
    print()
    counts = Counter(test.status for test in verifier.tests)
    _heading(_joined("Verifier", *(f"{count} {status}" for status, count in counts.items())))
    failed = [test for test in verifier.tests if test.status in ("failed", "error")]
    for test in failed if full else failed[:_FAILED_TESTS]:
        _print_text(test.status, f"{test.name}\n{test.message}", full=full)
    if not full and len(failed) > _FAILED_TESTS:
        _print_text("", f"… and {len(failed) - _FAILED_TESTS} more; --full lists them", full=True)
    if full or not verifier.tests:
        _print_text("output", verifier.output, full=full)


def _print_text(label: str, text: str, *, full: bool) -> None:
    """Behind a bar, so that no text can pass for one of our own lines."""
    lines = visible(text).strip("\n").rstrip().split("\n") if text.strip() else []
    if not full:
        if len(lines) > _SHORT_LINES:
            half = _SHORT_LINES // 2
            lines[half:-half] = [f"… {len(lines) - 2 * half:,} more lines …"]
        lines = [line if len(line) <= _SHORT_WIDTH else line[: _SHORT_WIDTH - 1] + "…" for line in lines]
    for number, line in enumerate(lines):
        print(f"{'' if number else label:>9} │ {line}".rstrip())
