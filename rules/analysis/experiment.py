"""A recovery experiment: its effects by operation, condition and delay."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from rules.analysis.effect import Conclusion, Effect, Pair, Shift, contrast, grouped, measure
from rules.analysis.rates import Score
from rules.analysis.resampling import Estimate
from store.records import Branch

CLEAN = "clean"
_KNOWN_ORDER = (CLEAN, "stale-1", "stale-2", "missing", "refresh", "ablated", "replan", "placebo", "rerun")


class Setting(NamedTuple):
    operation: str
    condition: str
    delay: int


class Overlap(NamedTuple):
    """Where two operations were tried at the same fork: which rescues, or harms, they share."""

    first: str
    second: str
    shift: Shift
    both: int
    only_first: int
    only_second: int
    neither: int


@dataclass(frozen=True, slots=True)
class Cohort:
    pairs: list[Pair]
    operations: dict[str, Effect]
    settings: dict[Setting, Effect]
    contrasts: dict[Setting, Estimate]
    """A faulty condition's effect minus the clean one's, at the same delay."""
    overlaps: list[Overlap]


@dataclass(frozen=True, slots=True)
class Experiment:
    overall: Effect
    feasible: Cohort
    factual_success: Cohort | None
    """The tasks whose undisturbed run passed. None where no task is known to be one."""
    missing: int
    not_executed: int = 0
    fault_invisible: int = 0

    @property
    def regressed(self) -> bool:
        return any(effect.conclusion is Conclusion.WORSE for effect in self.feasible.operations.values())


def analyse(pairs: list[Pair], *, succeeded: Container[str] = (), missing: int = 0) -> Experiment:
    """There must be at least one pair. `succeeded` names the tasks whose undisturbed run passed."""
    # The forks of a single task are repeats, each as independent as its baseline.
    one_task = len({pair.task for pair in pairs}) == 1 and pairs[0].baseline_id is not None
    together = "baseline_id" if one_task else "task"
    subset = [pair for pair in pairs if pair.task in succeeded]
    return Experiment(
        overall=measure(pairs, attrgetter(together)),
        feasible=_cohort(pairs, together),
        factual_success=_cohort(subset, together) if subset else None,
        missing=missing,
    )


def analyse_branches(branches: Sequence[Branch], planned: int = 0) -> Experiment | None:
    """None without a scored pair. Planned pairs that were never run count as missing."""
    scored = [b for b in branches if b.baseline_passed is not None and b.treated_passed is not None]
    if not scored:
        return None
    succeeded = {branch.task for branch in scored if branch.factual_passed}
    missing = max(planned, len(branches)) - len(scored)
    return replace(
        analyse([_pair(branch) for branch in scored], succeeded=succeeded, missing=missing),
        not_executed=sum(not branch.executed for branch in scored),
        fault_invisible=sum(branch.fault_invisible for branch in scored),
    )


def setting_of(pair: Pair) -> Setting:
    return Setting(pair.operation, pair.condition, pair.delay)


def _pair(branch: Branch) -> Pair:
    before, after = (
        Score(int(bool(passed)), 1) for passed in (branch.baseline_passed, branch.treated_passed)
    )
    place = (branch.condition, branch.delay, branch.operation)
    doubted = int(branch.baseline_doubted), int(branch.treated_doubted)
    return Pair(branch.task, before, after, *place, branch.baseline_id, branch.treated_id, doubted)


def _rank(name: str) -> tuple[int, str]:
    return _KNOWN_ORDER.index(name) if name in _KNOWN_ORDER else len(_KNOWN_ORDER), name


def _cohort(pairs: list[Pair], together: str) -> Cohort:
    by_operation = grouped(pairs, attrgetter("operation"))
    by_setting = grouped(pairs, setting_of)
    operations = sorted(by_operation, key=_rank)
    settings = sorted(by_setting, key=lambda s: (_rank(s.operation), _rank(s.condition), s.delay))
    return Cohort(
        pairs=pairs,
        operations={name: measure(by_operation[name], attrgetter(together)) for name in operations},
        settings={setting: measure(by_setting[setting], attrgetter(together)) for setting in settings},
        contrasts={
            setting: found
            for setting in settings
            if setting.condition != CLEAN
            and (clean := by_setting.get(setting._replace(condition=CLEAN)))
            and (found := contrast(by_setting[setting], clean))
        },
        overlaps=_overlaps({name: by_operation[name] for name in operations}),
    )


def _overlaps(by_operation: dict[str, list[Pair]]) -> list[Overlap]:
    forks = {
        name: {(pair.task, pair.condition, pair.delay, pair.baseline_id): pair.shift for pair in pairs}
        for name, pairs in by_operation.items()
    }
    found = []
    for (first, ours), (second, theirs) in combinations(forks.items(), 2):
        joint = Counter((ours[fork], theirs[fork]) for fork in ours.keys() & theirs.keys())
        for shift, same in ((Shift.RESCUED, Shift.BOTH_FAILED), (Shift.HARMED, Shift.BOTH_PASSED)):
            cells = (joint[shift, shift], joint[shift, same], joint[same, shift], joint[same, same])
            if any(cells):
                found.append(Overlap(first, second, shift, *cells))
    return found
