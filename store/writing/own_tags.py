"""The own tags that a store keeps, and applying each to the trials that it has not yet seen."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest

from store.db.database import Cursor, Store, StoreBusy, Unwritable
from store.db.schema import append
from store.queries.own_tags import kept_tags, matches
from store.records import OwnTag, UserError
from store.writing.answers import replace_answers, touch


class _State(NamedTuple):
    version: str
    revision: int
    labels: int
    problem: str | None


_NOW = """
    select last_revision, (select count(*) + count(withdrawn_at) from stored.labels) from stored.counters
"""


def versions(tags: Mapping[str, OwnTag]) -> dict[str, str]:
    """These change with what a tag finds, so not with its title. A query follows the tags that it names."""
    found: dict[str, str] = {}
    for name, tag in tags.items():
        named = [version for other, version in found.items() if other in tag.sql]
        asked = [tag.patterns, tag.sql, tag.question, tag.outcome, named]
        found[name] = xxh3_64_hexdigest(msgspec.json.encode(asked, order="sorted"))
    return found


def keep_tags(store: Store, tags: Mapping[str, OwnTag]) -> None:
    """A model's answers outlast their question, unseen, and return if it does."""
    if list(tags.items()) == list(kept_tags(store).items()):
        return
    with store.writing() as cursor:
        before, now = _states(cursor), versions(tags)
        same = {name: state for name, state in before.items() if state.version == now.get(name)}
        cursor.execute("delete from stored.own_tags")
        rows = [
            (name, n, msgspec.json.encode(tag).decode(), *same.get(name, _State(now[name], -1, 0, None)))
            for n, (name, tag) in enumerate(tags.items())
        ]
        append(cursor, "own_tags", rows)
        changed = [name for name in before | now if name not in same]
        touch(cursor, "select trial_id from stored.answers where list_contains(?, rule)", [changed])
        cursor.execute(
            "delete from stored.answers where list_contains(?, rule) and made_by is null", [changed]
        )


def apply_tags(store: Store, tags: Mapping[str, OwnTag]) -> None:
    """Patterns see only the trials written since. A query may compare trials, so it sees all again."""
    for name, tag in tags.items():
        if tag.question:
            continue
        with store.reading() as cursor:
            state, [(revision, labels)] = _states(cursor).get(name), cursor.execute(_NOW).fetchall()
        if not state or (state.revision == revision and (not tag.sql or state.labels == labels)):
            continue
        since, problem = -1 if tag.sql or state.problem else state.revision, None
        try:
            found = matches(store, tag, since)
        except (StoreBusy, Unwritable):
            raise
        except UserError as error:
            found, since, problem = [], -1, str(error)
        with store.writing() as cursor:
            # Another command may have applied the tag meanwhile, or changed it.
            if _states(cursor).get(name) == state:
                cursor.execute(
                    "update stored.own_tags set revision = ?, labels = ?, problem = ? where rule = ?",
                    [revision, labels, problem, name],
                )
                seen = f"trial_id in (select trial_id from stored.trials where revision > {since:d})"
                replace_answers(cursor, name, found, seen, state.version)


def _states(cursor: Cursor) -> dict[str, _State]:
    cursor.execute(f"select rule, {', '.join(_State._fields)} from stored.own_tags")
    return {name: _State(*state) for name, *state in cursor.fetchall()}
