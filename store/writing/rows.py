"""A reviewed trial laid out as table rows. This needs no database, so import workers do it."""

from dataclasses import astuple, dataclass
from operator import attrgetter
from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from store.db.tables import FILE_COLUMNS, TIME_COLUMNS
from store.records import Job, Review, Step, Trial, cells_of

# The fields of a Trial that have a column of the same name.
TRIAL_FIELDS = (
    "harbor_id", "digest", "path", "name", "role", "running", "task", "task_checksum", "backend", "agent",
    "agent_version", "model", "variant", "given_window", "time_limit_s", "reward", "failure_label",
    "input_tokens", "output_tokens", "cost_usd", "started_at", "duration_s", "agent_s", "problem",
)  # fmt: skip
_REVIEW_FIELDS = (
    "outcome", "ended_by", "claim", "claim_step", "claim_quote", "last_check", "context_window", "untagged",
    "not_judged",
)  # fmt: skip
_DETAILS = (
    "exported_from",
    "tools",
    "workdir",
    "copied_lines",
    "context_window",
    "stop",
    "stop_detail",
    "crash",
    "agent_started_at",
)
HISTORY = ("size", "former_key", "former_digests")
"""The columns that an import fills, and that a new review leaves as they are."""

type Parts = dict[str, list[tuple[object, ...]]]
"""A trial's rows by table, in the schema's order of columns, less trial_id."""

_ENCODER = msgspec.json.Encoder(enc_hook=str)
_file_row = attrgetter(*FILE_COLUMNS)
_time_row = attrgetter(*TIME_COLUMNS)
_UNTIMED = [None] * len(TIME_COLUMNS)


@dataclass(slots=True)
class TrialRows:
    job: Job
    exported_from: str | None
    trial: dict[str, Any]
    """By column."""
    parts: Parts

    def packed_size(self) -> int:
        """Roughly. Packing the rows is several times quicker than adding up their cells."""
        return len(msgspec.msgpack.encode([self.trial, self.parts], enc_hook=str))


@dataclass(slots=True)
class Reading:
    rows: TrialRows
    stamp: str
    """The state of the trial's files before they were read."""
    size: int
    row_bytes: int = 0
    """Often far less than the size of the files, which say things twice."""


def rows_of(trial: Trial, review: Review, *, rules_version: str, oracle_failed: bool) -> TrialRows:
    numbers = [step.number for step in trial.steps]
    columns = {name: getattr(trial, name) for name in TRIAL_FIELDS} | {
        **{name: getattr(review, name) for name in _REVIEW_FIELDS},
        **dict.fromkeys(HISTORY),
        "key": trial.key,
        "opening": _opening(trial),
        "rules_version": rules_version,
        "oracle_failed": oracle_failed,
        "exception": trial.crash.type if trial.crash else None,
        "setup": _json(trial.setup),
        "limit_hit": review.limit,
        "n_steps": len(numbers),
        "cells": cells_of(trial, review),
        "step_numbers": None if numbers == list(range(1, len(numbers) + 1)) else numbers,
        "call_hashes": [_call_hash(step) for step in trial.steps],
        "verifier_output": trial.verifier.output,
        "details": _json(_details(trial)),
    }
    return TrialRows(trial.job, trial.exported_from, columns, parts_of(trial, review))


def parts_of(trial: Trial, review: Review) -> Parts:
    return {
        "steps": [_step_row(step, kind) for step, kind in zip(trial.steps, review.kinds, strict=True)],
        "calls": [
            (step.number, position, call.tool, _json(call.arguments), call.command, action, call.status,
             call.exit_code, call.output, call.on_screen, call.subagent)
            for step, actions in zip(trial.steps, review.actions, strict=True)
            for position, (call, action) in enumerate(zip(step.calls, actions, strict=True), 1)
        ],
        "files": [_file_row(change) for change in review.files],
        "times": [
            (n, review.programs.get(n), *(_time_row(own) if (own := review.times.get(n)) else _UNTIMED))
            for n in sorted(review.times.keys() | review.programs.keys())
        ],
        "tests": [(test.name, test.status, test.message) for test in trial.verifier.tests],
        "findings": [(f.tag, f.steps, f.evidence, f.reason, f.owner) for f in review.findings],
        "clues": [(n, c.step, c.reason, c.guess, c.rule, c.test) for n, c in enumerate(review.clues, 1)],
        "messages": [(m.source, m.pattern, m.step, m.text) for m in review.messages],
        "forks": [astuple(trial.fork)] if trial.fork else [],
    }  # fmt: skip


def _json(value: object) -> str:
    return _ENCODER.encode(value).decode()


def _opening(trial: Trial) -> str | None:
    """A hash of how the run began, which stays the same as its log grows."""
    for index, step in enumerate(trial.steps):
        if step.calls:
            prompts = [(earlier.message, earlier.timestamp) for earlier in trial.steps[:index]]
            return xxh3_64_hexdigest(_ENCODER.encode([prompts, step.calls[0].tool, step.calls[0].arguments]))
    return None


def _call_hash(step: Step) -> int | None:
    asked = [call.command or (call.tool, call.arguments) for call in step.calls]
    return xxh32_intdigest(_ENCODER.encode(asked)) if asked else None


def _details(trial: Trial) -> dict[str, object]:
    verifier = trial.verifier
    graded = {
        "verifier_started": verifier.started,
        "rewards": verifier.rewards,
        "reward_file": verifier.reward_file,
    }
    return {name: getattr(trial, name) for name in _DETAILS} | graded


def _step_row(step: Step, kind: str) -> tuple[object, ...]:
    changes = None if step.changes is None else _json([_file_row(change) for change in step.changes])
    return (
        step.number, step.source, kind, step.message, step.reasoning, step.feedback, step.input_tokens,
        step.output_tokens, step.stop, step.timestamp, step.segment, step.own_id, step.parent, changes,
        _json(step.notes) if step.notes else None, step.asked_at, step.replied_at, step.answered_at,
        step.cost_usd,
    )  # fmt: skip
