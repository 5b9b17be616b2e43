"""The counts behind `runner summary`, made in SQL so that they stay quick however many trials there are."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from store.database import Store
from store.records import Arm

_ARM = "job_id, job, variant, agent, model"
_CHOSEN = "with chosen as (select * from trials where len($1::int[]) = 0 or list_contains($1::int[], job_id))"
_ATTEMPTS = "(select * from chosen where role = 'attempt')"

_TOTALS = f"""
select {_ARM}, count(*), count(distinct task),
    count(*) filter (outcome = 'passed'), count(*) filter (outcome = 'failed'),
    count(*) filter (outcome = 'errored'), count(*) filter (outcome = 'unknown'), count(*) filter (running),
    median(duration_s), sum(input_tokens), count(input_tokens), sum(output_tokens), count(output_tokens),
    sum(cost_usd), count(cost_usd), sum(duration_s), count(duration_s)
from {_ATTEMPTS} group by all order by job, job_id, variant, agent, model
"""
# An attempt that names no task stands alone.
_SCORES = f"""
select {_ARM}, passed, scored, count(*) from (
    select {_ARM}, task, if(task is null, trial_id, null),
        count(*) filter (outcome = 'passed') as passed, count(*) as scored
    from {_ATTEMPTS} where outcome in ('passed', 'failed') group by all
) group by all
"""
_ARM_TAGS = f"""
select {_ARM}, tag, count(*) as n from {_ATTEMPTS} join tags using (trial_id)
group by all order by n desc, tag
"""
_OTHER_ROLES = """
select job_id, job, role, outcome, count(*) from chosen where role != 'attempt' group by all order by all
"""
# The example is a short run that failed, and that has a step to open.
_RANKED = """
select {name} as cause, count(*) as n,
    arg_min([trial_id, {step}], (outcome != 'failed', {step} is null, n_steps < 3, n_steps, trial_id))
from {rows} where cause is not null group by all order by n desc, cause
"""


class Total(NamedTuple):
    value: float | None
    known: int
    """The attempts that recorded it."""


class Ranked(NamedTuple):
    name: str
    trials: int
    example: int
    step: int | None


class OtherTrials(NamedTuple):
    """Oracle checks or branches, which count in no rate."""

    job_id: int
    job: str
    role: str
    outcome: str
    trials: int


@dataclass(frozen=True, slots=True)
class ArmTotals:
    arm: Arm
    attempts: int
    tasks: int
    passed: int
    failed: int
    errored: int
    unknown: int
    running: int
    median_s: float | None
    input_tokens: Total
    output_tokens: Total
    cost_usd: Total
    duration_s: Total
    scores: Counter[tuple[int, int]]
    """How many tasks had so many passed and scored attempts."""
    tags: dict[str, int]


@dataclass(frozen=True, slots=True)
class Totals:
    arms: list[ArmTotals]
    others: list[OtherTrials]
    tags: list[Ranked]
    owners: list[Ranked]
    errors: list[Ranked]
    untagged: list[Ranked]
    not_judged: list[Ranked]
    """Named `tag: cause`."""
    unreadable: list[Ranked]


def totals(store: Store, job_ids: Sequence[int]) -> Totals:
    """For these jobs, or with none for all. One reading, so that a running batch cannot skew the counts."""
    with store.reading() as cursor:

        def query(sql: str) -> list[tuple[Any, ...]]:
            return list(cursor.execute(f"{_CHOSEN} {sql}", [list(job_ids)]).fetchall())

        def ranked(name: str, rows: str = _ATTEMPTS, step: str = "null::bigint") -> list[Ranked]:
            found = query(_RANKED.format(name=name, rows=rows, step=step))
            return [Ranked(cause, n, *example) for cause, n, example in found]

        scores: dict[Arm, Counter[tuple[int, int]]] = defaultdict(Counter)
        for *arm, passed, scored, n in query(_SCORES):
            scores[Arm(*arm)][passed, scored] = n
        tags: dict[Arm, dict[str, int]] = defaultdict(dict)
        for *arm, tag, n in query(_ARM_TAGS):
            tags[Arm(*arm)][tag] = n
        return Totals(
            arms=[_arm(row, scores[Arm(*row[:5])], tags[Arm(*row[:5])]) for row in query(_TOTALS)],
            others=[OtherTrials(*row) for row in query(_OTHER_ROLES)],
            tags=ranked("tag", f"{_ATTEMPTS} join tags using (trial_id)", "steps[1]"),
            owners=ranked("owner"),
            errors=ranked("if(outcome = 'errored', exception, null)"),
            untagged=ranked("untagged"),
            not_judged=ranked(
                "entry.key || ': ' || entry.value",
                f"(select *, unnest(map_entries(not_judged)) as entry from {_ATTEMPTS})",
            ),
            unreadable=ranked("problem", "chosen"),
        )


def _arm(row: tuple[Any, ...], scores: Counter[tuple[int, int]], tags: dict[str, int]) -> ArmTotals:
    attempts, tasks, passed, failed, errored, unknown, running, median_s = row[5:13]
    tokens_in, tokens_out, cost, time = (Total(*row[n : n + 2]) for n in range(13, 21, 2))
    counts = (attempts, tasks, passed, failed, errored, unknown, running)
    return ArmTotals(Arm(*row[:5]), *counts, median_s, tokens_in, tokens_out, cost, time, scores, tags)
