"""Keeping each trial in its group, whichever of its files were lost.

`stored.trials` holds the role, names and task that the whole job shows. What a trial's files said is in
`stored.placed`, so that its place can be worked out again when the job changes.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from store.db.database import Cursor, Store
from store.db.schema import append
from store.db.selection import among
from store.records.scores import Share
from store.writing.placement import JobTrial, Names, lacking, placed

type _Plans = Mapping[int, Sequence[Share]]

_PLACE = "[role, variant, agent, model, task]"
_CHANGED = (
    "select distinct job_id from stored.trials where revision > (select grouped_at from stored.counters)"
)
# Only the jobs in which a name can be in doubt. A folder of loose logs is no such job.
_MEMBERS = """
with members as (
    select t.job_id, t.trial_id, {place} as now, coalesce(p.own, now) as said,
        if(ends_with(path, '/' || name), regexp_extract(name, '^(.+)__', 1), ''),
        regexp_extract(name, '__([A-Za-z0-9-]+)-[0-9]+-[0-9a-f]{{6}}$', 1),
        harbor_id is not null or reward is not null or exception is not null as has_result
    from (from stored.trials where {jobs}) t
    left join stored.placed p on p.trial_id = t.trial_id and p.given is not distinct from {place}
)
from members where job_id in (
    select job_id from members group by all
    having bool_or(has_result) and (
        count(distinct said[:4]) > 1 or not bool_and(has_result and said[5] is not null and said = now)
    )
) order by trial_id
"""
_MOVE = """
update stored.trials t
set role = m.place[1], variant = m.place[2], agent = m.place[3], model = m.place[4], task = m.place[5],
    revision = (select last_revision from stored.counters)
from (select unnest(?::int[]) as trial_id, unnest(?::text[][]) as place) m where t.trial_id = m.trial_id
"""


def regroup_changed(store: Store) -> None:
    """The jobs whose trials were written since the last time."""
    if store.query(f"{_CHANGED} limit 1"):
        with store.writing() as cursor:
            regroup(cursor)


def regroup(cursor: Cursor, replanned: Sequence[int] = ()) -> None:
    jobs = among("job_id", [*replanned, *(job_id for (job_id,) in cursor.execute(_CHANGED).fetchall())])
    plans: dict[int, list[Share]] = defaultdict(list)
    for job_id, *share in cursor.execute(
        f"select job_id, {', '.join(Share._fields)} from stored.plans where {jobs} order by all"
    ).fetchall():
        plans[job_id].append(Share(*share))
    _place(cursor, jobs, plans)
    _count_missing(cursor, jobs, plans)
    for table in ("plans", "planned_arms", "placed"):
        cursor.execute(f"delete from stored.{table} where job_id not in (select job_id from stored.jobs)")
    cursor.execute("update stored.counters set grouped_at = last_revision")


def _place(cursor: Cursor, jobs: str, plans: _Plans) -> None:
    members: dict[int, list[JobTrial]] = defaultdict(list)
    stored, own = {}, {}
    rows = cursor.execute(_MEMBERS.format(place=_PLACE, jobs=jobs)).fetchall()
    for job_id, trial_id, now, said, *hints in rows:
        stored[trial_id], own[trial_id] = now, said
        members[job_id].append(JobTrial(trial_id, said[0], Names(*said[1:4]), said[4], *hints))
    cursor.execute(f"delete from stored.placed where {jobs}")
    differing, moves = [], {}
    for job_id, job in members.items():
        for member in placed(job, plans.get(job_id, ())):
            place = [str(member.role), *member.names, member.task]
            if place != own[member.trial_id]:
                differing.append((job_id, member.trial_id, own[member.trial_id], place))
            if place != stored[member.trial_id]:
                moves[member.trial_id] = place
    append(cursor, "placed", differing)
    if moves:
        cursor.execute("update stored.counters set last_revision = last_revision + 1")
        cursor.execute(_MOVE, [list(moves), list(moves.values())])


def _count_missing(cursor: Cursor, jobs: str, plans: _Plans) -> None:
    attempts: dict[int, Counter[Names]] = defaultdict(Counter)
    others = Counter[int]()
    for job_id, is_attempt, n, *names in cursor.execute(
        "select job_id, role = 'attempt', count(*), variant, agent, model "
        f"from stored.trials where {among('job_id', list(plans))} group by all order by all"
    ).fetchall():
        if is_attempt:
            attempts[job_id][Names(*names)] = n
        else:
            others[job_id] += n
    cursor.execute(f"delete from stored.planned_arms where {jobs}")
    arms = [
        (job_id, *arm, *planned)
        for job_id, plan in plans.items()
        for arm, planned in lacking(attempts[job_id], others[job_id], plan).items()
    ]
    append(cursor, "planned_arms", arms)
