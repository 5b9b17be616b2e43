"""The harness benchmark: how each model did under each harness, and whether one harness is best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from rules.analysis.effect import Conclusion, Effect, grouped, measure
from rules.analysis.jobs import match_tasks, scored
from rules.analysis.rates import Rate, Score, pass_rate
from rules.analysis.resampling import holm
from store.records import Attempt, Outcome

_BUILT_IN = ("light", "balanced", "strict")


@dataclass(frozen=True, slots=True)
class HarnessResult:
    success: Rate | None
    """Over all finished runs."""
    verified: Rate | None
    """Over the runs whose verifier gave a verdict."""
    latency_s: float | None
    categories: dict[str, Score]
    labels: Counter[str]
    doubted: int


class Duel(NamedTuple):
    """The second harness against the first, task by task."""

    first: str
    second: str
    effect: Effect
    """Its p is adjusted for all the duels of the model."""

    @property
    def winner(self) -> str | None:
        return {Conclusion.BETTER: self.second, Conclusion.WORSE: self.first}.get(self.effect.conclusion)

    @property
    def loser(self) -> str | None:
        return self.winner and (self.first if self.winner == self.second else self.second)


@dataclass(frozen=True, slots=True)
class ModelResult:
    agent: str | None
    model: str | None
    harnesses: dict[str, HarnessResult]
    duels: list[Duel]

    @property
    def best(self) -> str | None:
        """The harness that beats every other."""
        wins = Counter(duel.winner for duel in self.duels if duel.winner)
        return next((name for name, n in wins.items() if n == len(self.harnesses) - 1), None)


def harness_order(name: str) -> tuple[int, str]:
    return _BUILT_IN.index(name) if name in _BUILT_IN else len(_BUILT_IN), name


def compare_harnesses(attempts: Sequence[Attempt]) -> list[ModelResult]:
    models = grouped((a for a in attempts if a.harness and not a.running), attrgetter("model", "agent"))
    return [_model(group) for _, group in sorted(models.items(), key=lambda item: str(item[0]))]


def _model(attempts: list[Attempt]) -> ModelResult:
    runs = grouped(attempts, attrgetter("harness"))
    names = sorted(runs, key=harness_order)
    effects = {
        (first, second): measure(pairs)
        for first, second in combinations(names, 2)
        if (pairs := [task.pair for task in match_tasks(runs[first], runs[second]) if task.pair])
    }
    adjusted = holm([effect.estimate.p for effect in effects.values()])
    duels = [
        Duel(*sides, replace(effect, estimate=effect.estimate._replace(p=p)))
        for (sides, effect), p in zip(effects.items(), adjusted, strict=True)
    ]
    results = {name: _result(runs[name]) for name in names}
    return ModelResult(attempts[0].agent, attempts[0].model, results, duels)


def _result(attempts: list[Attempt]) -> HarnessResult:
    verified = scored(attempts)
    latencies = [attempt.agent_s for attempt in verified if attempt.agent_s is not None]
    categories = grouped((attempt for attempt in verified if attempt.category), attrgetter("category"))
    return HarnessResult(
        success=_rate(attempts),
        verified=_rate(verified),
        latency_s=fmean(latencies) if latencies else None,
        categories={name: _score(group) for name, group in categories.items()},
        labels=Counter(a.failure_label for a in verified if a.failure_label and a.outcome == Outcome.FAILED),
        doubted=sum(attempt.doubted for attempt in attempts),
    )


def _score(attempts: list[Attempt]) -> Score:
    return Score(sum(attempt.outcome == Outcome.PASSED for attempt in attempts), len(attempts))


def _rate(attempts: list[Attempt]) -> Rate | None:
    return pass_rate(Counter(map(_score, grouped(attempts, attrgetter("task")).values())))
