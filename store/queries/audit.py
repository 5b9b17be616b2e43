"""The audit's findings, and those on which a gate stops."""

from typing import NamedTuple

from store.db.database import Store
from store.db.selection import Selection


class Flagged(NamedTuple):
    """One finding, with its trial."""

    trial_id: int
    job: str
    trial: str
    outcome: str
    doubted: bool
    rule: str
    steps: list[int]
    reason: str
    evidence: str


class Passes(NamedTuple):
    """Of one variant's attempts in a job."""

    job_id: int
    job: str
    variant: str | None
    scored: int
    passed: int
    doubted: int
    unscored: int
    """With those that were planned and are missing."""
    environment: int
    harness: int
    """Both count the scored failures that have this owner."""

    @property
    def unsettled(self) -> int:
        return self.unscored + self.environment + self.harness


_FLAGGED = """
select trial_id, job, name, outcome, doubted, rule, steps, reason, evidence
from findings join trials using (trial_id)
where {chosen} and {which} order by not doubted, outcome <> 'passed', trial_id, rank desc
"""


def audited(store: Store, selection: Selection) -> list[Flagged]:
    """Doubted passes first, and a trial's gravest finding first."""
    chosen, params = selection.where()
    sql = _FLAGGED.format(chosen=chosen, which="family = 'audit' and role <> 'oracle'")
    return [Flagged(*row) for row in store.query(sql, params)]


def found_by(store: Store, selection: Selection, rule: str) -> list[Flagged]:
    chosen, params = selection.where()
    sql = _FLAGGED.format(chosen=chosen, which="rule = ?")
    return [Flagged(*row) for row in store.query(sql, [*params, rule])]


def rule_names(store: Store) -> list[str]:
    """Every rule, and every name that a person or a model has given to a finding."""
    return [
        name for (name,) in store.query("select rule from rules union select rule from findings order by 1")
    ]


def passes(store: Store, selection: Selection) -> list[Passes]:
    """Missing trials match no filter, so they count only where all of their job is chosen."""
    chosen, params = selection.where()
    sql = f"""
        with attempts as (
            select job_id, variant, outcome, doubted, owner, 1 as n
            from trials where role = 'attempt' and {chosen}
        ),
        whole as (
            select job_id, count(*) from attempts group by all
            intersect select job_id, count(*) from stored.trials where role = 'attempt' group by all
        ),
        missing as (
            select job_id, variant, 'unknown' as outcome, missing as n
            from stored.planned_arms semi join whole using (job_id) where missing > 0
        )
        select job_id, name, variant, count(*) filter (outcome in ('passed', 'failed')),
            count(*) filter (outcome = 'passed'), count(*) filter (doubted),
            coalesce(sum(n) filter (outcome in ('errored', 'unknown')), 0),
            count(*) filter (outcome = 'failed' and owner = 'environment'),
            count(*) filter (outcome = 'failed' and owner = 'harness')
        from (from attempts union all by name from missing) join stored.jobs using (job_id)
        group by all order by name, job_id, variant
    """
    return [Passes(*row) for row in store.query(sql, params)]
