"""From what a person types to one trial or one job."""

import os
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from store.database import Cursor, Store
from store.records import UserError
from store.text import one_line

_CHOICES_SHOWN = 8


def find_trial(store: Store, text: str) -> int:
    with store.reading() as cursor:
        rows = trials_named(cursor, [text]).get(text, [])
    return _only(rows, "trial", text, "`runner sql 'select trial_id, name from trials'` lists them")


def trials_named(
    cursor: Cursor, texts: Sequence[str], *, by_id: bool = True
) -> dict[str, list[tuple[int, str, int]]]:
    """What each text matches: by id, by path, by name, or by the start of the name, in that order."""
    rows = cursor.execute(
        """
        with typed as (select unnest($1::text[]) as text, unnest($2::text[]) as place),
        matches as (
            select text, trial_id, 1 as rank from typed join stored.trials on text = trial_id::text and $3
            union select text, trial_id, 1 from typed join stored.trials on text = harbor_id
            union select text, trial_id, 2 from typed join stored.trials on place = path
            union select text, trial_id, 3 from typed join stored.sources on place = path
            union select text, trial_id, if(name = text, 4, 5) from typed
                join stored.trials on name >= text and name < text || chr(1114111)
        )
        select text, trial_id, t.name || ' in ' || j.name, rank
        from matches join stored.trials t using (trial_id) join stored.jobs j using (job_id)
        qualify rank = min(rank) over (partition by text) order by text, trial_id
        """,
        [texts, [os.path.realpath(text.replace("\0", "")) for text in texts], by_id],
    ).fetchall()
    return {text: [row[1:] for row in group] for text, group in groupby(rows, key=itemgetter(0))}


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
