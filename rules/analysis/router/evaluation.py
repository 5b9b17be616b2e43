"""Policies judged on an experiment, by looking up the branch that each would have taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rules.analysis import formats
from rules.analysis.effect import Effect, Pair, grouped, measure
from rules.analysis.experiment import CLEAN
from rules.analysis.rates import Score, unseen_bound, wilson
from rules.analysis.router.episodes import Episode
from rules.analysis.router.model import Router, Rule, Thresholds, fires
from store.records import LiveRun, UserError

CIR, NEVER, ALL = "CIR", "never", "all"
LIVE = "live"


class Play(NamedTuple):
    """What came of one episode under a policy."""

    episode: Episode
    passed: bool
    step: int | None
    """After which it refreshed, if it did."""
    trial_id: int

    def against(self, passed: bool, trial_id: int) -> Pair:
        before, after = Score(int(passed), 1), Score(int(self.passed), 1)
        return Pair(self.episode.task, before, after, self.episode.condition, 0, "", trial_id, self.trial_id)

    @property
    def pair(self) -> Pair:
        return self.against(self.episode.passed, self.episode.trial_id)


@dataclass(frozen=True, slots=True)
class Result:
    """One policy on one set of episodes, against leaving them alone."""

    plays: Sequence[Play]
    effect: Effect

    @property
    def intervention_rate(self) -> float:
        return sum(play.step is not None for play in self.plays) / len(self.plays)


class CleanHarm(NamedTuple):
    harmed: int
    """Tasks, since the runs of one task are not independent."""
    tasks: int

    @property
    def bound(self) -> float:
        """The upper end of the 95% interval."""
        return wilson(*self)[1] if self.harmed else unseen_bound(self.tasks)


@dataclass(frozen=True, slots=True)
class Evaluation:
    results: dict[str, dict[str, Result]]
    """For ALL and for each condition, by policy."""
    differences: dict[str, Effect]
    """CIR minus each other policy, on the episodes of both."""
    clean_harms: dict[str, CleanHarm]


def refuse_trained(router: Router, tasks: Mapping[str, str | None]) -> None:
    """`tasks` maps names to checksums."""
    known = router.training.tasks
    checksums = set(known.values()) - {None}
    if seen := sorted(name for name, checksum in tasks.items() if name in known or checksum in checksums):
        raise UserError(
            f"The router was trained on {len(seen):,} of these {len(tasks):,} tasks, such as {seen[0]}. "
            "Evaluate it on an experiment with other tasks."
        )


def look_up(router: Router, episodes: Sequence[Episode]) -> dict[str, list[Play]]:
    scores = [[router.models.score(c.features) for c in episode.candidates] for episode in episodes]

    def plays(rule: Rule) -> list[Play]:
        found = []
        for episode, own in zip(episodes, scores, strict=True):
            due = (c for c, at in zip(episode.candidates, own, strict=True) if fires(rule, at))
            taken = next(due, None)
            end = taken or episode
            found.append(Play(episode, end.passed, taken.step if taken else None, end.trial_id))
        return found

    return {
        CIR: plays(router.policies.cir),
        NEVER: plays(None),
        "always": plays(Thresholds(p_err=0)),
        "anomaly": plays(router.policies.anomaly),
        "rate-matched": plays(router.policies.matched),
    }


def evaluate(policies: Mapping[str, Sequence[Play]]) -> Evaluation:
    """CIR has one play for each episode. A policy that was run live may have more or fewer."""
    results: dict[str, dict[str, Result]] = {}
    for name, plays in policies.items():
        for scope, own in ({ALL: plays} | grouped(plays, lambda play: play.episode.condition)).items():
            results.setdefault(scope, {})[name] = Result(own, measure([play.pair for play in own]))
    ours = {(play.episode.task, play.episode.condition): play for play in policies[CIR]}
    differences = {
        name: measure(
            [ours[p.episode.task, p.episode.condition].against(p.passed, p.trial_id) for p in plays]
        )
        for name, plays in policies.items()
        if name != CIR
    }
    clean_harms = {
        name: CleanHarm(
            len({play.episode.task for play in result.plays if play.episode.passed and not play.passed}),
            result.effect.tasks,
        )
        for name, result in results.get(CLEAN, {}).items()
    }
    return Evaluation(results, differences, clean_harms)


def live_policies(
    live: Sequence[LiveRun], episodes: Sequence[Episode]
) -> tuple[dict[str, list[Play]], list[str]]:
    """A policy for each job that the router watched, and notes on what is left out."""
    by_baseline = {episode.trial_id: episode for episode in episodes}
    jobs = grouped(live, lambda run: run.job)
    policies, notes = {}, []
    for job, runs in jobs.items():
        plays = [
            Play(by_baseline[run.baseline_id], run.passed, run.refreshed_at, run.trial_id)
            for run in runs
            if run.baseline_id in by_baseline
        ]
        if plays:
            policies[LIVE if len(jobs) == 1 else f"{LIVE} in {job}"] = plays
        if plays and (covered := len({play.episode.trial_id for play in plays})) < len(episodes):
            notes.append(f"The live runs of {job} cover only {covered:,} of the {len(episodes):,} episodes.")
        if unpaired := len(runs) - len(plays):
            notes.append(
                f"Left out: {formats.counted(unpaired, 'live run')} of {job}. The experiment has no episode "
                "with the same task version, agent, settings and fault."
            )
    return policies, notes
