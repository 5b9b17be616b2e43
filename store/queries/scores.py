"""The rows that comparisons are made from."""

from collections.abc import Sequence
from typing import NamedTuple

from store.db.database import Store
from store.queries.replays import with_regrades
from store.records import Arm, Attempt, Branch

_ATTEMPTS = """
select trial_id, task, outcome, running, agent, agent_version, model, variant, task_checksum, backend,
    time_limit_s, nullif(n_steps, 0), input_tokens, output_tokens, cost_usd, duration_s, agent_s,
    failure_label, setup ->> 'harness', setup ->> 'category', tags, exception, context_window, setup,
    trial_id in (select trial_id from trials where doubted)
from {}
left join (select trial_id, list(tag) as tags from tags group by all) using (trial_id)
where role = 'attempt' and ({})
order by trial_id
"""
_IN_ARM = " and ".join(
    f"{column} is not distinct from ?" for column in ("job_id", "variant", "agent", "model")
)

_BRANCHES = """
with verdicts as (
    select trial_id, harbor_id, job_id, coalesce(task, name) as task,
        case outcome when 'passed' then true when 'failed' then false end as passed,
        trial_id in (select trial_id from trials where doubted) as doubted
    from stored.trials
)
select t.task, f.condition, f.delay, f.operation, b.passed, t.passed, b.trial_id, t.trial_id, u.passed,
    f.executed, f.fault_invisible, b.doubted is true, t.doubted
from stored.forks f
join verdicts t using (trial_id)
left join verdicts b on b.harbor_id = f.baseline
left join verdicts u on u.harbor_id = f.factual
where t.job_id = ?
order by all
"""

_EXCLUDED = """
select coalesce(setup ->> 'excluded', 'the undisturbed run errored'), list(distinct task order by task)
from stored.trials
where job_id = ? and role = 'attempt' and task is not null and (setup ->> 'experiment') is not null
    and ((setup ->> 'excluded') is not null or outcome = 'errored')
group by all order by count(*) desc, 1
"""

_PLAN = """
select coalesce(max(try_cast(plan ->> 'tasks' as int)), 0),
    coalesce(max(json_array_length(plan, 'conditions') * json_array_length(plan, 'delays')), 0),
    coalesce(max(json_array_length(plan, 'operations')), 0)
from (select setup -> 'experiment' as plan from stored.trials where job_id = ? and role = 'attempt')
"""


class ExperimentPlan(NamedTuple):
    """What an experiment set out to run. All zero where it recorded no plan."""

    tasks: int
    forks: int
    """For each task: conditions times delays."""
    operations: int


class JobKind(NamedTuple):
    job_id: int
    name: str
    path: str
    branches: int
    """Treated branches: a job with any is an experiment."""
    harnesses: int


def job_kinds(store: Store) -> list[JobKind]:
    """Every job that holds a trial, oldest first."""
    rows = store.query("""
        select job_id, j.name, j.path, count(f.trial_id),
            count(distinct setup ->> 'harness') filter ((setup ->> 'category') is not null)
        from stored.jobs j join stored.trials t using (job_id) left join stored.forks f using (trial_id)
        group by all order by job_id
    """)
    return [JobKind(*row) for row in rows]


def arms(store: Store) -> dict[Arm, tuple[int, int, int]]:
    """Every arm, begun or not, with its passed, its scored and its planned attempts."""
    rows = store.query("""
        select job_id, j.name, variant, agent, model,
            count(*) filter (outcome = 'passed'), count(*) filter (outcome in ('passed', 'failed')), sum(n)
        from (
            select job_id, variant, agent, model, outcome, 1 as n from stored.trials where role = 'attempt'
            union all select job_id, variant, agent, model, null, missing from stored.planned_arms
        ) join stored.jobs j using (job_id)
        group by all order by all
    """)
    return {Arm(*row[:5]): (row[5], row[6], row[7]) for row in rows}


def attempts(store: Store, chosen: Sequence[Arm], regraded: bool = False) -> list[Attempt]:
    if not chosen:
        return []
    values = [value for arm in chosen for value in (arm.job_id, arm.variant, arm.agent, arm.model)]
    trials = with_regrades("stored.trials") if regraded else "stored.trials"
    sql = _ATTEMPTS.format(trials, " or ".join(f"({_IN_ARM})" for _ in chosen))
    return [Attempt(*row) for row in store.query(sql, values)]


def missing(store: Store, chosen: Sequence[Arm]) -> int | None:
    """Planned for these arms of one job, and not in the store. None where the job recorded no plan."""
    if not chosen:
        return None
    rows = store.query(
        "select job_id, name, variant, agent, model, missing "
        "from stored.planned_arms join stored.jobs using (job_id) where job_id = ?",
        [chosen[0].job_id],
    )
    return sum(row[5] for row in rows if Arm(*row[:5]) in chosen) if rows else None


def job_name(store: Store, job_id: int) -> str:
    return "".join(name for (name,) in store.query("select name from stored.jobs where job_id = ?", [job_id]))


def plan(store: Store, job_id: int) -> ExperimentPlan:
    return ExperimentPlan(*store.query(_PLAN, [job_id])[0])


def branches(store: Store, job_id: int) -> list[Branch]:
    return [Branch(*row) for row in store.query(_BRANCHES, [job_id])]


def excluded_tasks(store: Store, job_id: int) -> dict[str, list[str]]:
    """An experiment's tasks that could not be forked, by cause."""
    return dict(store.query(_EXCLUDED, [job_id]))


def adopted_from(store: Store, job_id: int) -> list[str]:
    """The other agents whose trials a job's branches go on from."""
    sql = "select distinct setup ->> '$.prefix.agent' from stored.trials where job_id = ? order by all"
    return [agent for (agent,) in store.query(sql, [job_id]) if agent]


def actors(store: Store, job_id: int) -> list[tuple[str | None, str | None]]:
    """The agents and models of a job's attempts and branches."""
    sql = "select distinct agent, model from stored.trials where job_id = ? and role != 'oracle' order by all"
    return [(agent, model) for agent, model in store.query(sql, [job_id])]
