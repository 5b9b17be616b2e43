"""What can be compared: a whole job, or one variant of it, and the name by which each is asked for."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.effect import grouped
from store.queries.names import job_names
from store.records import Arm


class Side(NamedTuple):
    name: str
    arms: tuple[Arm, ...]

    @property
    def actors(self) -> list[str]:
        return list(dict.fromkeys(wording.actor(arm.agent, arm.model) for arm in self.arms))


def variant_of(arm: Arm) -> str:
    """An imported job names no variants: its agents and models stand in."""
    return arm.variant or "/".join(filter(None, (arm.agent, arm.model))) or "unknown"


def variants(job: Side) -> list[Side]:
    return [Side(f"{job.name}:{name}", tuple(arms)) for name, arms in grouped(job.arms, variant_of).items()]


def jobs(arms: Iterable[Arm]) -> dict[int, Side]:
    by_job = grouped(arms, attrgetter("job_id"))
    names = job_names((job_id, group[0].job) for job_id, group in by_job.items())
    return {job_id: Side(names[job_id], tuple(group)) for job_id, group in by_job.items()}
