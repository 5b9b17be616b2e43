"""How each task fared in each job, and the tests that no attempt passes."""

from enum import StrEnum
from typing import NamedTuple

from store.db.database import Store
from store.db.selection import Selection


class TaskStatus(StrEnum):
    """The most pressing first."""

    BROKEN = "broken"
    FLAKY = "flaky"
    NEVER = "never solved"
    MIXED = "solved by some"
    UNSCORED = "not scored"
    ALWAYS = "always solved"


class Tally(NamedTuple):
    passed: int
    failed: int
    """Leaving out the broken ones."""
    broken: int
    """Attempts in a broken environment."""


class TaskRow(NamedTuple):
    task: str
    status: TaskStatus
    total: Tally
    jobs: dict[int, Tally]
    trial_ids: list[int]
    repeated: bool
    """One agent, model and variant was scored twice on it, so that it could have been seen to be flaky."""
    breakage: tuple[int, str] | None
    """The latest attempt in a broken environment, and the finding's reason and evidence."""


class FailingTest(NamedTuple):
    task: str
    test: str
    attempts: int
    alone: int
    """The attempts in which no other test failed."""
    example: int
    message: str
    trial_ids: list[int]


class TaskMatrix(NamedTuple):
    jobs: dict[int, str]
    """The names by id, the oldest first."""
    tasks: list[TaskRow]
    tests: list[FailingTest]


_ATTEMPTS = """
with attempts as (
    select trial_id, job_id, task, agent, model, variant, why, outcome = 'passed' as passed,
        rule is not null and not passed as broken, outcome = 'failed' and not broken as failed
    from stored.trials
    left join (
        select trial_id, rule, concat_ws(' ', reason, evidence) as why from findings
        where rule = 'environment'
    ) using (trial_id)
    where role = 'attempt' and task is not null and {}
)
"""
_JOBS = "select job_id, name from stored.jobs semi join attempts using (job_id) order by job_id"
_TASKS = """
select task, cells, flaky, ids, repeated, breakage from (
    select task, list([job_id, passed, failed, broken]) as cells from (
        select task, job_id, count(*) filter (passed) as passed, count(*) filter (failed) as failed,
            count(*) filter (broken) as broken
        from attempts group by all
    ) group by all
) join (
    select task, bool_or(flaky) as flaky, flatten(list(ids)) as ids, bool_or(repeated) as repeated,
        max(breakage) as breakage
    from (
        select task, bool_or(passed) and bool_or(failed) as flaky, list(trial_id) as ids,
            count(*) filter (passed or failed) > 1 as repeated,
            max((trial_id, why)) filter (broken) as breakage
        from attempts group by task, agent, model, variant
    ) group by all
) using (task)
"""
# A task that was solved has no test that stops everybody, even if the passing run recorded no tests.
_TESTS = """
, results as (
    select trial_id, task, name, status, message,
        count(*) filter (status in ('failed', 'error')) over (partition by trial_id) = 1 as alone
    from stored.tests join attempts using (trial_id)
    where status <> 'skipped' and task not in (select task from attempts where passed)
)
select task, name, count(distinct trial_id) as n, count(*) filter (alone) as n_alone,
    min(trial_id), arg_min(message[:300], trial_id), list(trial_id order by trial_id)
from results group by all having n > 1 and not bool_or(status = 'passed')
order by n_alone desc, n desc, task, name
"""


def task_matrix(store: Store, selection: Selection) -> TaskMatrix:
    condition, params = selection.where()
    with store.reading() as cursor:
        jobs, tasks, tests = [
            cursor.execute(_ATTEMPTS.format(condition) + sql, params).fetchall()
            for sql in (_JOBS, _TASKS, _TESTS)
        ]
    rows = []
    for task, cells, flaky, *rest in tasks:
        tallies = {job_id: Tally(*counts) for job_id, *counts in cells}
        total = Tally(*map(sum, zip(*tallies.values(), strict=True)))
        rows.append(TaskRow(task, _status(total, flaky), total, tallies, *rest))
    order = list(TaskStatus)
    rows.sort(key=lambda row: (order.index(row.status), row.task))
    return TaskMatrix(dict(jobs), rows, [FailingTest(*test) for test in tests])


def _status(total: Tally, flaky: bool) -> TaskStatus:
    if total.passed and total.failed:
        return TaskStatus.FLAKY if flaky else TaskStatus.MIXED
    if total.passed:
        return TaskStatus.ALWAYS
    if total.broken and total.broken >= total.failed:
        return TaskStatus.BROKEN
    return TaskStatus.NEVER if total.failed else TaskStatus.UNSCORED
