"""The counts behind `runner summary`, made in SQL so that they stay quick however many trials there are."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from store.db.database import Store
from store.db.selection import among
from store.queries.replays import with_regrades
from store.records import Arm

_ARM = "job_id, job, variant, agent, model"
_POOLED_ARM = "0 as any_job_id, '' as any_job, variant, agent, model"

_TOTALS = """
select {arm}, count(trial_id), count(distinct task),
    count(*) filter (outcome = 'passed'), count(*) filter (outcome = 'failed'),
    count(*) filter (outcome = 'errored'), count(*) filter (outcome = 'unknown'), count(*) filter (running),
    median(duration_s), sum(input_tokens), count(input_tokens), sum(output_tokens), count(output_tokens),
    sum(cost_usd), count(cost_usd), sum(duration_s), count(duration_s),
    coalesce(sum(missing), 0), max(harbor_mean),
    if(bool_or(outcome = 'errored'), coalesce(sum(reward), 0), null)
        / nullif(count(*) filter (not running), 0),
    count(*) filter (doubted)
from (from attempts union all by name from planned) group by all order by 2, 1, 3, 4, 5
"""
# An attempt that names no task stands alone.
_SCORES = """
select * exclude (task, loner), count(*) from (
    select {arm}, task, if(task is null, trial_id, null) as loner,
        count(*) filter (outcome = 'passed'), count(*)
    from attempts where outcome in ('passed', 'failed') group by all
) group by all
"""
_ARM_TAGS = """
select {arm}, tag, count(*) as n from attempts join tags using (trial_id) group by all order by n desc, tag
"""
_OTHER_ROLES = "select job_id, job, role, outcome, count(*) from chosen where role != 'attempt' group by all"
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
    """The commonest first."""
    missing: int
    """Planned, and not in the store."""
    harbor_mean: float | None
    """The mean reward, with 0 where there is none: as Harbor wrote it, else worked out if any errored."""
    doubted: int
    """Of the passes."""

    @property
    def planned(self) -> int:
        return self.attempts + self.missing


@dataclass(frozen=True, slots=True)
class Totals:
    arms: list[ArmTotals]
    pooled: list[ArmTotals]
    """Each variant, agent and model over all the jobs. Empty unless asked for."""
    others: list[OtherTrials]
    tags: list[Ranked]
    owners: list[Ranked]
    errors: list[Ranked]
    untagged: list[Ranked]
    not_judged: list[Ranked]
    """Named `tag: cause`."""
    unreadable: list[Ranked]


def totals(store: Store, job_ids: Sequence[int], *, pool: bool = False, regraded: bool = False) -> Totals:
    """One reading, so that a running batch cannot skew the counts."""
    trials = with_regrades("trials") if regraded else "trials"
    tables = f"""
        with chosen as not materialized (from {trials} where {among("job_id", job_ids)}),
        attempts as not materialized (from chosen where role = 'attempt'),
        planned as (
            select p.*, name as job from stored.planned_arms p join stored.jobs using (job_id)
            where {among("job_id", job_ids)}
        )
    """
    with store.reading() as cursor:

        def query(sql: str) -> list[tuple[Any, ...]]:
            return list(cursor.execute(f"{tables} {sql}").fetchall())

        def ranked(name: str, rows: str = "attempts", step: str = "null::bigint") -> list[Ranked]:
            found = query(_RANKED.format(name=name, rows=rows, step=step))
            return [Ranked(cause, n, *example) for cause, n, example in found]

        return Totals(
            arms=_arms(query, _ARM),
            pooled=_arms(query, _POOLED_ARM) if pool else [],
            others=sorted(OtherTrials(*row) for row in query(_OTHER_ROLES)),
            tags=ranked("tag", "attempts join tags using (trial_id)", "steps[1]"),
            owners=ranked("owner"),
            errors=ranked("if(outcome = 'errored', exception, null)"),
            untagged=ranked("untagged"),
            not_judged=ranked(
                "entry.key || ': ' || entry.value",
                "(select *, unnest(map_entries(not_judged)) as entry from attempts)",
            ),
            unreadable=ranked("problem", "chosen"),
        )


def _arms(query: Callable[[str], list[tuple[Any, ...]]], columns: str) -> list[ArmTotals]:
    scores: dict[Arm, Counter[tuple[int, int]]] = defaultdict(Counter)
    for *names, passed, scored, n in query(_SCORES.format(arm=columns)):
        scores[Arm(*names)][passed, scored] = n
    tags: dict[Arm, dict[str, int]] = defaultdict(dict)
    for *names, tag, n in query(_ARM_TAGS.format(arm=columns)):
        tags[Arm(*names)][tag] = n
    found = []
    for row in query(_TOTALS.format(arm=columns)):
        arm = Arm(*row[:5])
        attempts, tasks, passed, failed, errored, unknown, running, median_s = row[5:13]
        tokens_in, tokens_out, cost, time = (Total(*row[n : n + 2]) for n in range(13, 21, 2))
        counts = (attempts, tasks, passed, failed, errored, unknown, running)
        used = (median_s, tokens_in, tokens_out, cost, time)
        missing, written, worked_out, doubted = row[21:]
        mean = written if written is not None and columns == _ARM else worked_out
        found.append(ArmTotals(arm, *counts, *used, scores[arm], tags[arm], missing, mean, doubted))
    return found
