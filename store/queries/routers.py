"""What fitting, evaluating and running a router ask of the store."""

from pathlib import Path

from store.db.database import Store
from store.records import LiveRun, Refresh

# Runs of one kind differ only by chance. The seed is no part of it, since each job has its own.
_SCORED = """
with scored as (
    select * exclude (details, verifier_output), outcome = 'passed' as passed,
        [task_checksum, agent, model, setup ->> 'options', setup ->> 'time_limit_s', context_window::text,
            json_merge_patch(setup -> '$.endpoint.sampling', '{"seed": null}')::text] as kind
    from stored.trials where outcome in ('passed', 'failed')
)
"""

_REFRESHES = f"""{_SCORED}
select b.task, b.task_checksum, f.condition, f.delay, if(f.executed, f.fork_step, null),
    b.trial_id, b.passed, t.trial_id, t.passed
from stored.forks f join scored t using (trial_id) join scored b on b.harbor_id = f.baseline
where t.job_id = ? and f.operation = 'refresh' and f.delay > 0
order by all
"""

_LIVE = f"""{_SCORED},
baselines as (
    select distinct b.trial_id, b.task, b.kind, f.condition,
        (s.notes ->> '$.fault.action') as fault_action
    from stored.forks f join scored b on b.harbor_id = f.baseline
    left join stored.steps s on s.trial_id = b.trial_id and s.step = f.fault_step
    where b.job_id = $1
)
select j.name, b.trial_id, t.trial_id, t.passed,
    (select min(step) from stored.steps s
        where s.trial_id = t.trial_id and (notes ->> '$.router.refresh') = 'true')
from scored t join stored.jobs j using (job_id)
left join baselines b on b.task = t.task and b.kind is not distinct from t.kind
    and b.condition = coalesce(t.setup ->> '$.fault.condition', 'clean')
    and b.fault_action is not distinct from (t.setup ->> '$.fault.action')
where (t.setup ->> '$.router.sha256') = $2 and t.task in (select task from baselines)
order by all
"""

_LENGTHS = """
select task, arg_min((select count(output) from stored.calls c where c.trial_id = t.trial_id), name)
from stored.trials t
where job_id = ? and role = 'attempt' and outcome in ('passed', 'failed')
    and (setup ->> 'fault') is null and (setup ->> 'router') is null
group by task
"""


def routers_folder(store: Store, job_id: int) -> Path:
    """Holds copies of the routers that were evaluated on this experiment, for the reviewer to list."""
    # Unlike the id, this name never passes to another job when the store is made anew.
    [(name,)] = store.query("select md5(coalesce(key, path)) from stored.jobs where job_id = ?", [job_id])
    return Path(f"{store.path}.routers", name)


def refreshes(store: Store, job_id: int) -> list[Refresh]:
    """Those with a delay of 1 or more."""
    return [Refresh(*row) for row in store.query(_REFRESHES, [job_id])]


def live_runs(store: Store, job_id: int, digest: str) -> list[LiveRun]:
    """The scored runs, in any job, that this router watched on the experiment's tasks."""
    return [LiveRun(*row) for row in store.query(_LIVE, [job_id, digest])]


def undisturbed_lengths(store: Store, job_id: int) -> dict[str, int]:
    """For each task, the actions of its first run without a fault or a router."""
    return dict(store.query(_LENGTHS, [job_id]))
