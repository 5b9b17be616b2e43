"""An experiment's pairs as episodes, and a router evaluated on them."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.effect import grouped
from rules.analysis.router.episodes import Candidate, Episode
from rules.analysis.router.evaluation import Evaluation, Play, evaluate, look_up, refuse_trained
from rules.analysis.router.features import features
from rules.analysis.router.model import Router, Training
from store.db.database import Store
from store.queries import routers, scores
from store.queries.trials import load_trials
from store.records import Trial, UserError
from store.text import one_line
from tui.reports.study import read_study

LIVE = "live"


class Material(NamedTuple):
    episodes: list[Episode]
    about: Training
    notes: list[str]
    """What is left out, and why."""


class RouterStudy(NamedTuple):
    name: str
    router: Router
    material: Material
    found: Evaluation


def read_material(store: Store, job_id: int, delays: Sequence[int] | None = None) -> Material:
    """`delays` are the candidates. By default they are all of the experiment's but 0."""
    pairs = routers.refreshes(store, job_id)
    name, run = one_line(scores.job_name(store, job_id)), {pair.delay for pair in pairs}
    wanted = sorted(delays or run)
    if not wanted or not run.issuperset(wanted):
        needed = ",".join(map(str, wanted or (1, 2, 4)))
        raise UserError(
            f"{name} lacks the pairs that a router needs. "
            f"`runner paired TASKS --operation refresh --delay {needed}` makes them."
        )
    study = read_study(store, job_id, "refresh")
    groups = grouped((pair for pair in pairs if pair.delay in wanted), lambda pair: pair.baseline_id)
    # Without one of its branches, an episode could not say what every policy would have got.
    whole = {baseline: own for baseline, own in groups.items() if len(own) == len(wanted)}
    episodes = [_episode(stored.trial, whole[stored.trial_id]) for stored in load_trials(store, whole)]
    if not episodes:
        raise UserError(
            f"No task of {name} has a verdict at every delay. Run the experiment again to finish."
        )
    order = list(dict.fromkeys(setting.condition for setting in study.found.feasible.settings))
    episodes.sort(key=lambda episode: order.index(episode.condition))
    tasks = {own[0].task: own[0].checksum for own in whole.values()}
    missing = study.found.missing
    notes = [f"{name} lacks {wording.counted(missing, 'pair')}. An episode that needs one is left out."]
    about = Training(experiment=study.name, actors=study.actors, delays=wanted, tasks=tasks)
    return Material(episodes, about, notes if missing else [])


def _episode(baseline: Trial, pairs: Sequence[routers.Refresh]) -> Episode:
    limit, first = baseline.setup.get("options", {}).get("max_rounds"), pairs[0]
    if not limit:
        raise UserError(f"{one_line(baseline.path)} records no limit of turns, which the router needs.")
    candidates = [
        Candidate(p.step, features(baseline.steps[: p.step], limit), p.treated_passed, p.treated_id)
        for p in pairs
        if p.step is not None
    ]
    return Episode(first.task, first.condition, first.baseline_passed, candidates, first.baseline_id)


def study_router(store: Store, job_id: int, router: Router, name: str) -> RouterStudy:
    episodes, about, notes = material = read_material(store, job_id, router.training.delays)
    refuse_trained(router, about.tasks)
    if about.actors != router.training.actors:
        notes.append(f"The router was fitted on another agent: {', '.join(router.training.actors)}.")
    policies, by_baseline = look_up(router, episodes), {episode.trial_id: episode for episode in episodes}
    jobs = grouped(routers.live_runs(store, job_id, router.digest), lambda run: run.job)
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
                f"Left out: {wording.counted(unpaired, 'live run')} of {job}. The experiment has no episode "
                "with the same task version, agent, settings and fault."
            )
    return RouterStudy(name, router, material, evaluate(policies))
