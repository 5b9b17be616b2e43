"""Findings that no review makes: those of own tags, of a model and of commands."""

from collections.abc import Sequence
from dataclasses import asdict, fields

from store.db.database import Cursor, Store
from store.db.schema import append
from store.db.selection import among
from store.records import KeptAnswer

_COLUMNS = [field.name for field in fields(KeptAnswer)]


def save_answers(store: Store, rule: str, answers: Sequence[KeptAnswer], version: str | None = None) -> None:
    """In place of what these trials had for the rule. `version` is that of an own tag."""
    with store.writing() as cursor:
        replace_answers(cursor, rule, answers, among("trial_id", [a.trial_id for a in answers]), version)


def replace_answers(
    cursor: Cursor, rule: str, answers: Sequence[KeptAnswer], trials: str, version: str | None
) -> None:
    """In place of those of the trials that meet a condition. Only what differs is written."""
    own = "rule = ? and version is not distinct from ?"
    cursor.execute(
        f"select {', '.join(_COLUMNS)} from stored.answers where {own} and {trials}", [rule, version]
    )
    old = {row[0]: KeptAnswer(*row) for row in cursor.fetchall()}
    present = {trial_id for (trial_id,) in cursor.execute("select trial_id from stored.trials").fetchall()}
    new = {answer.trial_id: answer for answer in answers if answer.trial_id in present}
    if changed := [trial_id for trial_id in old | new if old.get(trial_id) != new.get(trial_id)]:
        cursor.execute(
            f"delete from stored.answers where {own} and {among('trial_id', changed)}", [rule, version]
        )
        rows = ((rule, version, *asdict(new[trial_id]).values()) for trial_id in changed if trial_id in new)
        append(cursor, "answers", rows, ["rule", "version", *_COLUMNS])
        touch(cursor, "select unnest(?::integer[])", [changed])


def touch(cursor: Cursor, trial_ids: str, params: Sequence[object]) -> None:
    """Have live screens read the trials of a query again. Their text is the same, so no tag need see them."""
    cursor.execute("""
        update stored.counters set last_revision = last_revision + 1,
            grouped_at = grouped_at + (grouped_at = last_revision)::integer
        returning last_revision
    """)
    [(revision,)] = cursor.fetchall()
    cursor.execute(
        f"update stored.trials set revision = {revision:d} where trial_id in ({trial_ids})", params
    )
    cursor.execute(f"update stored.own_tags set revision = {revision:d} where revision = {revision - 1:d}")


def kept_reply(store: Store, digest: str) -> str | None:
    rows = store.query("select reply from stored.replies where digest = ?", [digest])
    return rows[0][0] if rows else None


def keep_reply(store: Store, trial_id: int, digest: str, reply: str) -> None:
    with store.writing() as cursor:
        append(cursor, "replies", [(trial_id, digest, reply)])
