"""Where in its job a trial that lost a file belongs, and how many planned trials each arm lacks."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from store.records import Role
from store.records.scores import Planned, Share

# Trials' names hold this much of a task's name, at least.
_WHOLE_STEM = 28
# Arms are compared two by two. A folder with more is no single job.
_MOST_ARMS = 500


class Names(NamedTuple):
    variant: str | None
    agent: str | None
    model: str | None


class JobTrial(NamedTuple):
    trial_id: int
    role: str
    names: Names
    task: str | None
    stem: str
    """The trial's name without its suffix, which a task's attempts share."""
    label: str
    """In our own trials' names, the part that stands for the variant or the branch."""
    has_result: bool


def placed(members: Sequence[JobTrial], plan: Sequence[Share]) -> list[JobTrial]:
    """Every member, with what the rest of its job shows of its role, names and task."""
    members = _with_roles(members)
    attempts = [member for member in members if member.role == Role.ATTEMPT]
    if len({member.names for member in attempts}) > _MOST_ARMS:
        return members
    return _in_arms(attempts, plan) + [member for member in members if member.role != Role.ATTEMPT]


def _with_roles(members: Sequence[JobTrial]) -> list[JobTrial]:
    """Our own trials keep their role and variant in one file. Their names hint at both."""
    kinds: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for member in members:
        if member.label and member.names.variant:
            kinds[member.label].add((member.role, member.names.variant))
    roles = {member.role for member in members if member.names.agent}

    def restored(member: JobTrial) -> JobTrial:
        if member.names.variant:
            return member
        if len(alike := kinds.get(member.label, set())) == 1:
            [(role, variant)] = alike
            return member._replace(role=role, names=member.names._replace(variant=variant))
        if not member.names.agent and (member.label == "oracle" or roles == {Role.ORACLE}):
            return member._replace(role=Role.ORACLE)
        if Role.BRANCH in roles and member.label not in ("", "factual"):
            return member._replace(role=Role.BRANCH)
        return member

    return list(map(restored, members))


def _in_arms(members: Sequence[JobTrial], plan: Sequence[Share]) -> list[JobTrial]:
    tasks: dict[str, set[str]] = defaultdict(set)
    for member in members:
        if member.has_result and member.task and member.stem:
            tasks[member.stem].add(member.task)
    homes = _homes(members, plan)
    found = [member._replace(task=_task(member, tasks.get(member.stem, set()))) for member in members]
    sure = Counter((homes[m.names][0], m.task) for m in found if len(homes[m.names]) == 1)
    doubted = Counter((m.names, m.task) for m in found if len(homes[m.names]) > 1)

    def home(member: JobTrial) -> Names:
        arms = homes[member.names]
        if len(arms) == 1:
            return arms[0]
        # Every arm runs a task equally often, so the one arm that is short by just these trials has them.
        most = max((sure[arm, member.task] for arm in arms), default=0)
        short = [arm for arm in arms if sure[arm, member.task] < most]
        fits = len(short) == 1 and most - sure[short[0], member.task] == doubted[member.names, member.task]
        return short[0] if fits and member.task else member.names

    return [member._replace(names=home(member)) for member in found]


def _task(member: JobTrial, namesakes: Collection[str]) -> str | None:
    if member.has_result and member.task:
        return member.task
    for task in namesakes if len(namesakes) == 1 else ():
        if member.task in (None, task.rpartition("/")[2]) or len(member.stem) < _WHOLE_STEM:
            return task
    return member.task or member.stem or None


def _homes(members: Sequence[JobTrial], plan: Sequence[Share]) -> dict[Names, list[Names]]:
    """For each set of names, the arms that it could stand for."""
    seen = list(dict.fromkeys(member.names for member in members))
    certain = {member.names for member in members if member.has_result}
    planned = {Names(share.variant, share.agent, share.model) for share in plan if share.agent}

    def stands_for(names: Names, arm: Names) -> bool:
        if names == arm or arm not in certain or (names in planned and len(planned) > 1):
            return False
        if names in certain:
            prefixed = bool(arm.model) and (names.model or "").endswith(f"/{arm.model}") and len(planned) < 2
            given = names._replace(model=arm.model) if prefixed else names
            return all(ours in (None, theirs) for ours, theirs in zip(given, arm, strict=True))
        # A config and a trajectory spell names in their own ways.
        return len(planned) == 1 or _fits(names, arm)

    arms = [names for names in seen if not any(stands_for(names, other) for other in seen)]
    # An arm that the plan has, and of which no trial is known, could be the home as well.
    unseen = [wanted for wanted in sorted(planned, key=str) if not any(_same(wanted, arm) for arm in arms)]
    homes = {}
    for names in seen:
        known = [arm for arm in arms if stands_for(names, arm)]
        more = [arm for arm in unseen if _fits(names, arm)] if len(planned) > 1 else []
        homes[names] = known + more if known else [names]
    return homes


def _fits(names: Names, arm: Names) -> bool:
    """Every name that is given is the arm's, in some spelling."""
    return (
        names.variant in (None, arm.variant)
        and (not names.agent or _plain(names.agent) == _plain(arm.agent or ""))
        and (not names.model or not _spellings(names.model).isdisjoint(_spellings(arm.model or "")))
    )


def _same(wanted: Names, arm: Names) -> bool:
    return wanted.variant == arm.variant if wanted.variant else _fits(wanted, arm)


def _plain(name: str) -> str:
    """`MyAgent`, the class, is `my-agent`."""
    return re.sub(r"[\W_]|agent$", "", name.lower())


@cache
def _spellings(model: str) -> frozenset[str]:
    """With and without its providers and its date."""
    parts = re.sub(r"-20\d\d-?\d\d-?\d\d$", "", model).split("/")
    return frozenset(_plain("".join(parts[start:])) for start in range(len(parts)))


def lacking(attempts: Counter[Names], others: int, plan: Sequence[Share]) -> dict[Names, Planned]:
    """Every arm of a job, begun or not. `others` counts its oracle checks and branches."""
    wanted, means = Counter[Names](), {}
    for share in plan:
        names = Names(share.variant, share.agent, share.model)
        wanted[names] += share.trials
        means[names] = share.harbor_mean
    # Our own plans count attempts alone. Harbor's count every trial.
    counted = 0 if any(names.variant for names in wanted) else others
    left = wanted.total() - attempts.total() - counted
    quotas, harbor, unmatched = Counter[Names](), {}, {}
    for names, trials in wanted.items():
        arms = [arm for arm in attempts if arm == names] or [arm for arm in attempts if _same(names, arm)]
        if len(arms) == 1:
            quotas[arms[0]] += trials
            harbor[arms[0]] = means[names]
        elif names.agent == "oracle":
            quotas[names] = trials - others
        else:
            unmatched[names] = trials
    if spare := [arm for arm in attempts if arm not in quotas]:
        # Those with every name are the real arms, where there are any.
        spare = [arm for arm in spare if arm.model] or spare
        quotas.update(dict.fromkeys(spare, -(-sum(unmatched.values()) // len(spare))))
        if len(spare) == len(unmatched) == 1:
            harbor[spare[0]] = means[next(iter(unmatched))]
    else:
        quotas.update(unmatched)
    found = {}
    for arm in dict.fromkeys([*attempts, *quotas]):
        missing = max(min(quotas[arm] - attempts[arm], left), 0)
        left -= missing
        if missing or attempts[arm]:
            found[arm] = Planned(missing, harbor.get(arm))
    return found
