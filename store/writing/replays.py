"""Keeping a trial's replay. A trial has one: the latest."""

import msgspec

from store.db.database import Store
from store.records import Finding, KeptAnswer, Replay
from store.writing.answers import replace_answers, touch

BROKE_IT = "broke_it"


def save_replay(store: Store, trial_id: int, replay: Replay, broke: Finding | None) -> None:
    row, trial = msgspec.to_builtins(replay), f"trial_id = {trial_id:d}"
    answers = [
        KeptAnswer(trial_id, found.steps, found.evidence, found.reason, made_by="replay")
        for found in filter(None, [broke])
    ]
    with store.writing() as cursor:
        cursor.execute(f"delete from stored.replays where {trial}")
        cursor.execute(
            f"insert into stored.replays (trial_id, {', '.join(row)}) "
            f"select trial_id{', ?' * len(row)} from stored.trials where {trial}",
            list(row.values()),
        )
        replace_answers(cursor, BROKE_IT, answers, trial, None)
        touch(cursor, str(trial_id), [])
