"""From what a person types to one trial or one job."""

import os
from collections.abc import Sequence

from store.database import Cursor, Store
from store.records import UserError
from store.text import one_line

_CHOICES_SHOWN = 8


def find_trial(store: Store, text: str) -> int:
    with store.reading() as cursor:
        return trial_named(cursor, text)


def trial_named(cursor: Cursor, text: str) -> int:
    """By id, by path, by name, or by a unique start of the name, in that order."""
    rows = cursor.execute(
        """
        select trial_id, name || ' in ' || (select name from stored.jobs j where j.job_id = t.job_id), case
            when trial_id::text = $1 or harbor_id = $1 then 1
            when path = $2 then 2
            when trial_id in (select trial_id from stored.sources where path = $2) then 3
            when name = $1 then 4
            when starts_with(name, $1) then 5
        end as rank
        from stored.trials t qualify rank = min(rank) over () order by trial_id
        """,
        [text, os.path.realpath(text)],
    ).fetchall()
    return _only(rows, "trial", text, "`runner sql 'select trial_id, name from trials'` lists them")


def find_job(store: Store, text: str) -> int:
    """By name, by id, or by folder or lasting key, in that order."""
    rows = store.query(
        """
        select job_id, path,
            case when name = $1 then 1 when job_id::text = $1 then 2
                when path = $2 or key = $1 then 3 end as rank
        from stored.jobs qualify rank = min(rank) over () order by job_id
        """,
        [text, os.path.realpath(text)],
    )
    return _only(rows, "job", text, "`runner sql 'from jobs'` lists them")


def _only(rows: Sequence[tuple[int, str, int]], noun: str, text: str, cure: str) -> int:
    if len(rows) == 1:
        return rows[0][0]
    if not rows:
        raise UserError(f"No {noun} in the store matches {text!r}. {cure}.")
    choices = [f"  {number}  {one_line(label)}" for number, label, _ in rows[:_CHOICES_SHOWN]]
    if len(rows) > _CHOICES_SHOWN:
        choices.append(f"  and {len(rows) - _CHOICES_SHOWN} more")
    raise UserError("\n".join([f"{text!r} matches {len(rows)} {noun}s. Give one of these ids:", *choices]))
