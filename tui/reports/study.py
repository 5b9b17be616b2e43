"""An experiment, read from the store and analysed."""

from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.experiment import Experiment, analyse_branches
from store.db.database import Store
from store.queries import scores
from store.records import UserError
from store.text import one_line


class Study(NamedTuple):
    name: str
    found: Experiment
    actors: list[str]
    excluded: dict[str, list[str]]
    """Tasks, by cause."""


def read_study(store: Store, job_id: int, operation: str | None = None) -> Study:
    name = scores.job_name(store, job_id)
    branches = scores.branches(store, job_id)
    excluded = scores.excluded_tasks(store, job_id)
    if not branches and excluded:
        causes = "; ".join(f"{len(tasks):,} {cause}" for cause, tasks in excluded.items())
        raise UserError(f"{one_line(name)} has no pairs. Its tasks were excluded: {one_line(causes)}.")
    if not branches:
        raise UserError(f"{one_line(name)} has no forked pairs. To compare two jobs or variants, name both.")
    known = sorted({branch.operation for branch in branches})
    if operation is not None and operation not in known:
        raise UserError(f"No pair has the operation {operation!r}. There are: {one_line(', '.join(known))}.")
    plan = scores.plan(store, job_id)
    feasible = plan.tasks - sum(map(len, excluded.values()))
    planned = feasible * plan.forks * (1 if operation else plan.operations)
    found = analyse_branches([b for b in branches if operation in (None, b.operation)], planned)
    if not found:
        raise UserError(f"No pair of {one_line(name)} has a verdict on both sides yet.")
    actors = dict.fromkeys(wording.actor(*actor) for actor in scores.actors(store, job_id))
    others = ", ".join(scores.adopted_from(store, job_id))
    after = f", going on from a replay: not the original agent, which was {others}" if others else ""
    return Study(name, found, [actor + after for actor in actors], excluded)
