"""Whole trials read back from the store: the reverse of `store.writing.rows`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import Any

from msgspec import convert

from store.db.database import Cursor, Store
from store.db.selection import among
from store.db.tables import FILE_COLUMNS, PART_TABLES
from store.records import StoredTrial, UserError

type _Row = dict[str, Any]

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
    tables = {table: f"from stored.{table} where {wanted}" for table in PART_TABLES} | {
        "replay": f"from stored.replays where {wanted}",
        "labels": f"from stored.labels where {wanted} order by created_at",
        "trials": f"select t.*, job from stored.trials t join stored.jobs job using (job_id) where {wanted}",
    }
    views = {
        "tags": f"select *, rule as tag from findings where {wanted} order by weight desc, steps, rule",
        "own": f"select *, rule as tag from answers semi join stored.own_tags using (rule) "
        f"where found and {wanted}",
        "suspects": f"from suspects where {wanted} order by rank",
        "standing": f"select trial_id, job_id, claim, owner, doubted from trials where {wanted}",
    }
    parts: dict[int, dict[str, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    [(database,)] = cursor.execute("select current_database()").fetchall()
    # Planning the views takes as long as unpacking the tables, so each has a thread.
    with cursor.cursor() as second, ThreadPoolExecutor(1) as thread:
        second.execute(f"use {database}")
        later = thread.submit(_fetch, second, views)
        for name, rows in (_fetch(cursor, tables) | later.result()).items():
            for row in rows:
                parts[row["trial_id"]][name].append(row)
    return [_stored(parts[trial_id]) for trial_id in ids if parts[trial_id]["trials"]]


def _fetch(cursor: Cursor, queries: Mapping[str, str]) -> dict[str, list[_Row]]:
    found = {}
    for name, sql in queries.items():
        columns = [column[0] for column in cursor.execute(sql).description]
        found[name] = [dict(zip(columns, values, strict=True)) for values in cursor.fetchall()]
    return found


def _stored(parts: dict[str, list[_Row]]) -> StoredTrial:
    """Columns go to the records' fields by name, so only those that differ are named here."""
    [row], [standing] = parts["trials"], parts["standing"]
    steps = {step["step"]: _step(step) for step in parts["steps"]}
    for call in parts["calls"]:
        call["arguments"] = json.loads(call["arguments"])
        steps[call["step"]]["calls"].append(call)
    details = json.loads(row["details"])
    verifier = {
        "started": details["verifier_started"],
        "output": row["verifier_output"],
        "tests": parts["tests"],
    }
    trial = {
        "steps": list(steps.values()),
        "verifier": details | verifier,
        "fork": next(iter(parts["forks"]), None),
        "setup": json.loads(row["setup"]),
    }
    review = {
        "kinds": [step["kind"] for step in steps.values()],
        "actions": [[call["action"] for call in step["calls"]] for step in steps.values()],
        "limit": row["limit_hit"],
        "findings": parts["findings"] + parts["own"],
        "clues": parts["clues"],
        "messages": parts["messages"],
        "files": parts["files"],
        "times": {own["step"]: own for own in parts["times"] if own["model_s"] is not None},
        "programs": {own["step"]: own["program"] for own in parts["times"] if own["program"] is not None},
    }
    whole = {
        "trial": row | details | trial,
        "review": row | review,
        "replay": next(iter(parts["replay"]), None),
    }
    listed = {name: parts[name] for name in ("tags", "suspects", "labels")}
    return convert(standing | whole | listed, StoredTrial)


def _step(row: _Row) -> _Row:
    if row["changes"] is not None:
        row["changes"] = [dict(zip(FILE_COLUMNS, file, strict=False)) for file in json.loads(row["changes"])]
    row.update(number=row["step"], calls=[], notes=json.loads(row["notes"]) if row["notes"] else {})
    return row
