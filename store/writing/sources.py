"""What the store remembers of the files that it has read, so that unchanged ones are not read again."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from store.db.database import Cursor, Store
from store.db.selection import among
from store.readers.compression import plain_name
from store.records import CopiedLines


class SourceState(NamedTuple):
    stamp: str
    trial_id: int
    home: str
    """The trial's own path, which differs where this source is a copy."""
    given_window: int | None
    problem: str | None


def known_sources(store: Store, paths: Sequence[str]) -> dict[str, SourceState]:
    """The state of these paths, and perhaps of others near them, with all that lie inside them."""
    rows = store.query(
        "select s.path, stamp, trial_id, t.path, given_window, problem "
        "from stored.sources s join stored.trials t using (trial_id) where s.path between ? and ?",
        [min(paths, default=""), max((path + "/\U0010ffff" for path in paths), default="")],
    )
    return {row[0]: SourceState(*row[1:]) for row in rows}


def copied_lines(store: Store, paths: Iterable[str]) -> dict[str, CopiedLines]:
    """What was left out of these logs before. They are known by their names, which a move does not change."""
    logs = [path for path in paths if plain_name(path).endswith(".jsonl")]
    if not logs:
        return {}
    rows = store.query(
        "select log, details ->> 'copied_lines' as copied from (select unnest(?::text[]) as log) "
        "join stored.trials on name = split_part(parse_filename(log), '.jsonl', 1) where copied <> '{}'",
        [logs],
    )
    return {log: json.loads(copied) for log, copied in rows}


def doubt_copies(cursor: Cursor, overwritten: Mapping[int, str]) -> None:
    """These trials' files at these paths have changed, so a copy may now be a trial in its own right."""
    cursor.execute(
        f"update stored.sources set stamp = '' where {among('trial_id', list(overwritten))} "
        "and path not in (select unnest(?::text[]))",
        [list(overwritten.values())],
    )


def doubted_copies(store: Store) -> list[str]:
    return [path for (path,) in store.query("select path from stored.sources where stamp = ''")]


def sources_of(store: Store, job_ids: Sequence[int]) -> list[tuple[int, str | None]]:
    """Each of the jobs' trials with each place at which it was found. None if all now hold other runs."""
    return store.query(
        "select trial_id, s.path from stored.trials left join stored.sources s using (trial_id) "
        f"where {among('job_id', job_ids)}"
    )
