"""Why a comparison fails `--fail-on-regression`: it shows a drop, or is too incomplete to show one."""

from rules.analysis.experiment import Experiment
from rules.analysis.formats import counted
from rules.analysis.jobs import Comparison, TaskResult, scored

REGRESSION = "regression: the drop is more than chance would explain."
# Most real jobs lose a few trials to errors. An old baseline cannot be run again, and so may lack more.
_LOST_SHARE = 0.1
_LOST_BASELINE_SHARE = 0.5


def gaps(found: Comparison) -> list[str]:
    """What the two sides lack, where it is enough to hide a regression."""
    missing_a, missing_b = found.missing
    # A side that ran all that it planned left the other tasks out on purpose.
    tasks = [t for t in found.tasks if (t.a or missing_a != 0) and (t.b or missing_b != 0)]
    lost = [task for task in tasks if scored(task.a) and not task.pair]
    blind = [task for task in tasks if scored(task.b) and not task.pair]
    said = []
    if missing_b:
        said.append(f"B lacks {counted(missing_b, 'planned trial')}")
    if found.unfinished[1]:
        said.append(f"B has {counted(found.unfinished[1], 'unfinished trial')}")
    if (missing_b is None and any(not task.b for task in lost)) or _too_many(lost, found, _LOST_SHARE):
        said.append(f"B has no score on {len(lost):,} of the {_with_pairs(lost, found)} that A scored")
    elif _extra_unscored(found) > max(1, _LOST_SHARE * sum(len(task.b) for task in found.tasks)):
        said.append(f"B has {counted(_extra_unscored(found), 'more unscored trial')} than A")
    elif found.crashed:
        said.append(f"B has {counted(found.errored[1], 'errored trial')}, enough to hide a drop")
    if _too_many(blind, found, _LOST_BASELINE_SHARE):
        said.append(f"A has no score on {len(blind):,} of the {_with_pairs(blind, found)} that B scored")
    return said


def experiment_gaps(found: Experiment) -> list[str]:
    planned = found.missing + len(found.feasible.pairs)
    if found.missing > max(1, _LOST_SHARE * planned):
        return [f"{found.missing:,} of {counted(planned, 'pair')} have no verdict"]
    return []


def objections(regressed: bool, lacking: list[str]) -> list[str]:
    return [REGRESSION] * regressed + [f"incomplete: {gap}." for gap in lacking]


def _extra_unscored(found: Comparison) -> int:
    """With repeats, every task can have a score while most attempts have none."""
    paired = [task for task in found.tasks if task.pair]
    return sum(len(t.b) - len(scored(t.b)) - len(t.a) + len(scored(t.a)) for t in paired)


def _too_many(lost: list[TaskResult], found: Comparison, share: float) -> bool:
    return len(lost) > max(1, share * (len(lost) + len(found.pairs)))


def _with_pairs(lost: list[TaskResult], found: Comparison) -> str:
    return counted(len(lost) + len(found.pairs), "task")
