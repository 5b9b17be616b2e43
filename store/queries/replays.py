"""What replays ask of the store."""

from collections.abc import Sequence

from store.db.database import Store
from store.db.selection import among
from store.queries.names import Ambiguous, find_jobs, find_trial
from store.records import UserError


def trials_meant(store: Store, names: Sequence[str]) -> list[int]:
    if not (ids := [trial_id for name in names for trial_id in _named(store, name)]):
        raise UserError(f"{names[0]} has no trial of an agent.")
    return list(dict.fromkeys(ids))


def _named(store: Store, name: str) -> list[int]:
    """A job before a trial. But a bare number is a trial's id, as in `show`, unless the job is of games."""
    try:
        in_jobs = _of_jobs(store, find_jobs(store, [name]))
    except Ambiguous:
        raise
    except UserError:
        in_jobs = None
    if in_jobs is not None and (not name.isdigit() or are_games(store, in_jobs)):
        return in_jobs
    try:
        return [find_trial(store, name)]
    except Ambiguous:
        raise
    except UserError:
        if in_jobs is None:
            raise UserError(f"No job or trial in the store matches {name!r}.") from None
        return in_jobs


def _of_jobs(store: Store, job_ids: Sequence[int]) -> list[int]:
    """By name, less the reference solutions, which make no calls."""
    rows = store.query(
        f"""
        select trial_id from stored.trials
        where {among("job_id", job_ids)} and role <> 'oracle' and agent is distinct from 'oracle'
        order by name, trial_id
        """
    )
    return [trial_id for (trial_id,) in rows]


def backends_of(store: Store, trial_ids: Sequence[int]) -> set[str | None]:
    rows = store.query(f"select distinct backend from stored.trials where {among('trial_id', trial_ids)}")
    return {backend for (backend,) in rows}


def are_games(store: Store, trial_ids: Sequence[int]) -> bool:
    return any(str(backend).startswith("alfworld") for backend in backends_of(store, trial_ids))


def with_regrades(trials: str) -> str:
    """SQL for a table of trials in which a replay's reward stands, where it can, for the recorded one."""
    return f"""(
        select t.* replace (
            coalesce(regraded, t.reward) as reward,
            case when regraded is null then outcome when grades[-1].passed then 'passed' else 'failed' end
                as outcome
        ) from {trials} t left join stored.replays using (trial_id)
    )"""


def regrades(store: Store, job_ids: Sequence[int]) -> tuple[int, int]:
    """How many of the jobs' attempts have a regraded reward, and how many have another than the recorded."""
    [(regraded, changed)] = store.query(
        f"""
        select count(regraded), count(regraded) filter (regraded is distinct from reward)
        from stored.trials join stored.replays using (trial_id)
        where role = 'attempt' and {among("job_id", job_ids)}
        """
    )
    return regraded, changed
