"""From what a person types to one trial or one job, and what each job is called."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from store.db.database import Cursor, Store
from store.db.selection import under
from store.records import UserError
from store.text import one_line

_CHOICES_SHOWN = 8


class Ambiguous(UserError):
    """The text could mean several, and the message gives the choices."""


def job_names(jobs: Iterable[tuple[int, str]]) -> dict[int, str]:
    """A name that two jobs share gets the id beside it."""
    names = dict(jobs)
    uses = Counter(names.values())
    return {job_id: name if uses[name] == 1 else f"{name} (id {job_id})" for job_id, name in names.items()}


def find_trial(store: Store, text: str) -> int:
    with store.reading() as cursor:
        rows = trials_named(cursor, [text]).get(_storable(text), [])
    return _only(rows, "trial", text, "`runner sql 'select trial_id, name from trials'` lists them")


def trials_named(
    cursor: Cursor, texts: Sequence[str], *, by_id: bool = True
) -> dict[str, list[tuple[int, str, int]]]:
    """What each text matches as an id, a path or a name. Failing those, as the start of a name."""
    rows = cursor.execute(
        """
        with typed as (
            from (select unnest($1::text[]) as text, unnest($2::text[]) as place) where text <> ''
        ),
        matches as (
            select text, trial_id, 0 as rank from typed join stored.trials on text = 'id:' || trial_id and $3
            union select text, trial_id, 1 from typed join stored.trials on text = trial_id::text and $3
            union select text, trial_id, 1 from typed join stored.trials on text = harbor_id
            union select text, trial_id, 1 from typed join stored.trials on place = path
            union select text, trial_id, 1 from typed join stored.sources on place = path
            union select text, trial_id, if(name = text, 1, 2) from typed
                join stored.trials on name >= text and name < text || chr(1114111)
        )
        select text, trial_id, t.name || ' in ' || j.name, rank
        from matches join stored.trials t using (trial_id) join stored.jobs j using (job_id)
        qualify rank = min(rank) over (partition by text) order by text, trial_id
        """,
        [list(map(_storable, texts)), list(map(_place, texts)), by_id],
    ).fetchall()
    return {text: [row[1:] for row in group] for text, group in groupby(rows, key=itemgetter(0))}


def find_job(store: Store, text: str) -> int:
    """By name, id, folder or lasting key. `id:2` is an id alone, where 2 is another job's name."""
    rows = store.query(
        """
        select job_id, path, if($1 = 'id:' || job_id, 0, 1) as rank from stored.jobs
        where $1 <> '' and ($1 in (name, key, job_id::text, 'id:' || job_id) or path = $2)
        qualify rank = min(rank) over () order by job_id
        """,
        [_storable(text), _place(text)],
    )
    return _only(rows, "job", text, "`runner sql 'from jobs'` lists them")


def _storable(text: str) -> str:
    """A byte that is no UTF-8 becomes a question mark, as it did when the name was stored."""
    return text.encode(errors="replace").decode()


def _place(text: str) -> str:
    return _storable(os.path.realpath(text.replace("\0", "")))


def _only(rows: Sequence[tuple[int, str, int]], noun: str, text: str, cure: str) -> int:
    if len(rows) == 1:
        return rows[0][0]
    if not rows:
        raise UserError(f"No {noun} in the store matches {text!r}. {cure}.")
    prefix = "id:" if text.isdigit() else ""
    choices = [f"  {prefix}{number}  {one_line(label)}" for number, label, _ in rows[:_CHOICES_SHOWN]]
    if len(rows) > _CHOICES_SHOWN:
        choices.append(f"  and {len(rows) - _CHOICES_SHOWN} more")
    raise Ambiguous("\n".join([f"{text!r} matches {len(rows)} {noun}s. Give one of these ids:", *choices]))


def find_jobs(store: Store, names: Iterable[str]) -> list[int]:
    """A folder that is no job stands for the jobs below it, as it does for `runner import`."""
    return list(dict.fromkeys(job_id for name in names for job_id in _jobs_named(store, name)))


def _jobs_named(store: Store, name: str) -> list[int]:
    try:
        return [find_job(store, name)]
    except UserError as error:
        if isinstance(error, Ambiguous) or not name or not Path(name).is_dir():
            raise
    below, folders = under("path", [os.path.realpath(name)])
    if not (rows := store.query(f"select job_id from stored.jobs where {below} order by 1", folders)):
        raise UserError(f"The store holds no job from {name}. `runner import {name}` adds what is there.")
    return [job_id for (job_id,) in rows]
