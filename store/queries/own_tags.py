"""A user's own tags, and the trials that they find. Patterns run on DuckDB's RE2, in linear time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from threading import Timer

import duckdb
import msgspec

from store.db.database import Store, first_line
from store.db.selection import Selection, among, sql_text
from store.queries.timed_sql import SECONDS, run_timed
from store.records import PATTERN_KEYS, KeptAnswer, Outcome, OwnTag, UserError

_AT_ONCE = 1000
_MOST_TRIALS = 10_000_000
_QUOTED = 300

# The values, as the agent wrote them, rather than their JSON.
_ARGUMENTS = "array_to_string(json_extract_string(arguments, '$.*'), chr(10))"
# For each key: the views, and their texts. Evidence is quoted from the first key that a tag has.
_TEXTS = {
    "command": [("calls", "command")],
    "output": [("calls", "output")],
    "arguments": [("calls", _ARGUMENTS)],
    "message": [("steps", "message")],
    "reasoning": [("steps", "reasoning")],
    "text": [
        ("calls", f"coalesce(command, tool || ' ' || {_ARGUMENTS})"),
        ("calls", "output"),
        *(("steps", column) for column in ("message", "reasoning", "feedback")),
        ("verifiers", "output"),
    ],
    "verifier": [("verifiers", "output")],
    "tool": [("calls", "tool")],
    "source": [("steps", "source")],
}
# A marker in place of the first match gives its position.
_LINE = f"""
    select trial_id, step, regexp_extract(text[greatest(1, start - {_QUOTED // 2}):start - 1], '[^\\n]*$')
        || regexp_extract(text[start:start + {_QUOTED}], '^\\n?[^\\n]*') as line
    from (
        select *, strpos(regexp_replace(text, {{pattern}}, chr(1114110)), chr(1114110)) as start
        from (select trial_id, {{step}} as step, {{text}} as text from {{view}} where {{wanted}})
        where regexp_matches(text, {{pattern}})
    )
"""
_NAMED = f"""
    select _id, list_sort(list_distinct(list(step::bigint) || flatten(list(steps::bigint[])))),
        first(left(coalesce(evidence::text, command::text, output::text, message::text), {_QUOTED})
            order by step)
    from (
        select null as step, null as steps, null as evidence, null as command, null as output, null as message
        where false union all by name select *, trial_id::integer as _id from query({{}})
    ) group by _id
"""


def kept_tags(store: Store) -> dict[str, OwnTag]:
    """A stranger's store may hold anything here. What is no tag is left out."""
    tags = {}
    for name, definition in store.query("select rule, definition from stored.own_tags order by position"):
        try:
            tag = msgspec.json.decode(definition, type=OwnTag)
        except msgspec.DecodeError:
            continue
        if tag.meaning and tag.patterns.keys() <= set(PATTERN_KEYS):
            tags[name] = tag
    return tags


def tag_problems(store: Store) -> dict[str, str]:
    """Why a tag could not run, when it was last tried."""
    return dict(store.query("select rule, problem from stored.own_tags where problem is not null"))


def matches(store: Store, tag: OwnTag, after_revision: int = -1) -> list[KeptAnswer]:
    """Among the trials written after a revision. A UserError says why the tag cannot run."""
    where, params = Selection(outcomes=tag.outcome).where()
    rows = store.query(
        f"select trial_id from stored.trials where {where} and revision > {after_revision:d} order by 1",
        params,
    )
    ids = [trial_id for (trial_id,) in rows]
    found = _by_query(store, tag.sql, ids) if tag.sql else _by_patterns(store, tag.patterns, ids)
    reason = "The tag's query names it." if tag.sql else f"The {tag.meaning}"
    return [KeptAnswer(trial_id, steps, quote.strip()[:_QUOTED], reason) for trial_id, steps, quote in found]


type _Found = Iterator[tuple[int, list[int], str]]


def _by_patterns(store: Store, patterns: Mapping[str, str], ids: Sequence[int]) -> _Found:
    for lot in batched(ids, _AT_ONCE) if ids else [()]:
        with store.reading(1000) as cursor:
            for key, pattern in patterns.items():
                try:
                    cursor.execute(f"select regexp_matches('', {sql_text(pattern)})")
                except duckdb.Error as error:
                    cause = first_line(error).removeprefix("Invalid Input Error: ")
                    raise UserError(f"{key} is no RE2 pattern: {cause}") from None
            (timer := Timer(SECONDS, cursor.interrupt)).start()
            try:
                rows = cursor.execute(_pattern_query(patterns, lot)).fetchall()
            except duckdb.InterruptException:
                raise UserError(f"The patterns were stopped after {SECONDS} s.") from None
            except duckdb.OutOfMemoryException as error:
                raise UserError(first_line(error)) from None
            finally:
                timer.cancel()
        yield from rows


def _pattern_query(patterns: Mapping[str, str], ids: Sequence[int]) -> str:
    def lines(key: str) -> str:
        fields = {"pattern": sql_text(f"(?m){patterns[key]}"), "wanted": among("trial_id", ids)}
        return " union all ".join(
            _LINE.format(
                view=view, text=text, step="null::bigint" if view == "verifiers" else "step", **fields
            )
            for view, text in _TEXTS[key]
        )

    first, *others = sorted((key for key in _TEXTS if key in patterns), key=lambda key: key == "verifier")
    joins = (f"semi join ({lines(key)}) using (trial_id{', step' * (key != 'verifier')})" for key in others)
    return f"""
        select trial_id, list_sort(list_distinct(list(step))), first(line order by step, line)
        from ({lines(first)}) {" ".join(joins)} group by 1 order by 1
    """


def _by_query(store: Store, sql: str, ids: Sequence[int]) -> _Found:
    rows = run_timed(store, _NAMED.format(sql_text(sql)), _MOST_TRIALS).rows
    wanted = set(ids)
    for lot in batched(sorted(row for row in rows if row[0] in wanted), _AT_ONCE):
        quotes = _quotes(store, {trial_id: steps[0] for trial_id, steps, quote in lot if steps and not quote})
        yield from ((trial_id, steps, quote or quotes.get(trial_id, "")) for trial_id, steps, quote in lot)


def _quotes(store: Store, steps: Mapping[int, int]) -> dict[int, str]:
    """For a step of each trial: its first call, or else its message."""
    wanted = among("trial_id", list(steps))
    rows = store.query(
        f"""
        select trial_id, first(left(text, {_QUOTED}) order by position) from (
            select trial_id, step, position, coalesce(command, {_ARGUMENTS}) as text from calls where {wanted}
            union all select trial_id, step, null, message from steps where {wanted}
        ) semi join (select unnest(?::int[]) as trial_id, unnest(?::bigint[]) as step) using (trial_id, step)
        group by 1
        """,
        [list(steps), list(steps.values())],
    )
    return {trial_id: quote or "" for trial_id, quote in rows}


@dataclass(slots=True)
class Draft:
    """What a tag would find, if it were kept."""

    hits: list[tuple[KeptAnswer, str, str]]
    """Each with its trial's name and outcome."""
    failures: tuple[int, int]
    """Of the attempts that failed or errored: how many are hit, and how many there are."""
    passes: tuple[int, int]


def try_draft(store: Store, tag: OwnTag, selection: Selection) -> Draft:
    found = {answer.trial_id: answer for answer in matches(store, tag)}
    where, params = selection.where()
    rows = store.query(f"select trial_id, name, outcome, role from trials where {where} order by 1", params)

    def share(*outcomes: Outcome) -> tuple[int, int]:
        hit = [row[0] in found for row in rows if row[2] in outcomes and row[3] == "attempt"]
        return sum(hit), len(hit)

    hits = [(found[trial_id], name, outcome) for trial_id, name, outcome, _ in rows if trial_id in found]
    return Draft(hits, share(Outcome.FAILED, Outcome.ERRORED), share(Outcome.PASSED))
