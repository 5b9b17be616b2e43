"""Whole trials read back from the store: the reverse of `store.writing.rows`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

from store.db.database import Cursor, Store
from store.db.selection import among
from store.records import (
    Action,
    Call,
    Change,
    Claim,
    Crash,
    EndedBy,
    Fidelity,
    FileChange,
    Finding,
    Fork,
    Job,
    Kind,
    Outcome,
    Owner,
    Review,
    Role,
    Source,
    StandingTag,
    Status,
    Step,
    Stop,
    StoredTrial,
    TestResult,
    Trial,
    UserError,
    Verifier,
)
from store.writing.labels import LABEL_COLUMNS, label_of
from store.writing.rows import PART_TABLES, TRIAL_FIELDS

type _Parts = dict[str, list[Sequence[Any]]]

_AT_ONCE = 50


def load_trial(store: Store, trial_id: int) -> StoredTrial:
    for stored in load_trials(store, [trial_id]):
        return stored
    raise UserError(f"Trial {trial_id} is not in the store.")


def load_trials(store: Store, trial_ids: Iterable[int]) -> Iterator[StoredTrial]:
    """In the order given, a few at a time, with the store free in between. Removed trials are left out."""
    for ids in batched(trial_ids, _AT_ONCE):
        with store.reading() as cursor:
            loaded = fetch_trials(cursor, ids)
        yield from loaded


def fetch_trials(cursor: Cursor, ids: Sequence[int]) -> list[StoredTrial]:
    wanted = among("trial_id", ids)
    sources = {table: f"* exclude (trial_id) from stored.{table} where {wanted}" for table in PART_TABLES} | {
        "tags": f"rule, steps, evidence, reason, origin from findings where {wanted} order by steps, rule",
        "labels": f"{LABEL_COLUMNS} from stored.labels where {wanted} order by created_at",
        "standing": f"claim, owner from trials where {wanted}",
    }
    parts: dict[int, _Parts] = defaultdict(lambda: defaultdict(list))
    for name, source in sources.items():
        for row in cursor.execute(f"select trial_id, {source}").fetchall():
            parts[row[0]][name].append(row[1:])
    cursor.execute(
        "select t.*, j.name as job_name, j.path as job_path, j.key as job_key "
        f"from stored.trials t join stored.jobs j using (job_id) where {wanted}"
    )
    names = [column[0] for column in cursor.description]
    rows = {row[0]: dict(zip(names, row, strict=True)) for row in cursor.fetchall()}
    return [_stored(rows[trial_id], parts[trial_id]) for trial_id in ids if trial_id in rows]


def _stored(row: dict[str, Any], parts: _Parts) -> StoredTrial:
    steps, actions = _steps(parts)
    [(claim, owner)] = parts["standing"]
    return StoredTrial(
        trial_id=row["trial_id"],
        job_id=row["job_id"],
        trial=_trial(row, parts, steps),
        review=_review(row, parts, actions),
        tags=[StandingTag(*tag) for tag in parts["tags"]],
        claim=claim and Claim(claim),
        owner=owner,
        labels=[label_of(label) for label in parts["labels"]],
    )


def _steps(parts: _Parts) -> tuple[list[Step], list[list[Action]]]:
    steps = {row[0]: _step(*row) for row in parts["steps"]}
    actions: dict[int, list[Action]] = {number: [] for number in steps}
    for number, _, tool, arguments, command, action, status, code, output, *rest in parts["calls"]:
        call = Call(tool, json.loads(arguments), command, output, code, Status(status), *rest)
        steps[number].calls.append(call)
        actions[number].append(Action(action))
    return list(steps.values()), list(actions.values())


def _step(*row: Any) -> Step:
    number, source, _, message, reasoning, feedback, tokens_in, tokens_out, stop, *place, changes, notes = row
    timestamp, segment, own_id, parent = place
    return Step(
        number,
        Source(source),
        message,
        reasoning,
        feedback=feedback,
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        stop=stop and Stop(stop),
        timestamp=timestamp,
        segment=segment,
        own_id=own_id,
        parent=parent,
        changes=None if changes is None else [_file(change) for change in json.loads(changes)],
        notes=json.loads(notes) if notes else {},
    )


def _file(row: Sequence[Any]) -> FileChange:
    step, path, change, content, fidelity, *rest = row
    return FileChange(step, path, Change(change), content, Fidelity(fidelity), *rest)


def _trial(row: dict[str, Any], parts: _Parts, steps: list[Step]) -> Trial:
    details = json.loads(row["details"])
    return Trial(
        **{name: row[name] for name in TRIAL_FIELDS if name != "role"},
        role=Role(row["role"]),
        job=Job(row["job_name"], row["job_path"], row["job_key"]),
        steps=steps,
        exported_from=details.get("exported_from"),
        tools=details["tools"],
        workdir=details["workdir"],
        context_window=details["context_window"],
        stop=details["stop"] and Stop(details["stop"]),
        stop_detail=details["stop_detail"],
        crash=details["crash"] and Crash(**details["crash"]),
        verifier=Verifier(
            details["verifier_started"],
            row["verifier_output"],
            [TestResult(*test) for test in parts["tests"]],
            details["rewards"],
            details["reward_file"],
        ),
        fork=next((Fork(*fork) for fork in parts["forks"]), None),
        setup=json.loads(row["setup"]),
    )


def _review(row: dict[str, Any], parts: _Parts, actions: list[list[Action]]) -> Review:
    return Review(
        outcome=Outcome(row["outcome"]),
        kinds=[Kind(step[2]) for step in parts["steps"]],
        actions=actions,
        ended_by=EndedBy(row["ended_by"]),
        limit=row["limit_hit"] and Stop(row["limit_hit"]),
        claim=row["claim"] and Claim(row["claim"]),
        claim_step=row["claim_step"],
        claim_quote=row["claim_quote"],
        last_check=row["last_check"],
        context_window=row["context_window"],
        findings=[Finding(*rest, owner and Owner(owner), tag) for tag, *rest, owner in parts["findings"]],
        not_judged=row["not_judged"],
        untagged=row["untagged"],
        files=[_file(file) for file in parts["files"]],
    )
