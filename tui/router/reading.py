"""Reads from the store what the router's reports and screens show."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis import formats
from rules.analysis.effect import grouped
from rules.analysis.router.episodes import Episode, episode_of
from rules.analysis.router.evaluation import (
    Evaluation,
    evaluate,
    live_policies,
    look_up,
    refuse_trained,
)
from rules.analysis.router.model import Router, Training
from store.db.database import Store
from store.queries import routers, scores
from store.queries.trials import load_trials
from store.records import UserError
from store.text import one_line
from tui.reports.study import read_study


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
    episodes = [episode_of(stored.trial, whole[stored.trial_id]) for stored in load_trials(store, whole)]
    if not episodes:
        raise UserError(
            f"No task of {name} has a verdict at every delay. Run the experiment again to finish."
        )
    order = list(dict.fromkeys(setting.condition for setting in study.found.feasible.settings))
    episodes.sort(key=lambda episode: order.index(episode.condition))
    tasks = {own[0].task: own[0].checksum for own in whole.values()}
    missing = study.found.missing
    notes = [f"{name} lacks {formats.counted(missing, 'pair')}. An episode that needs one is left out."]
    about = Training(experiment=study.name, actors=study.actors, delays=wanted, tasks=tasks)
    return Material(episodes, about, notes if missing else [])


def study_router(store: Store, job_id: int, router: Router, name: str) -> RouterStudy:
    episodes, about, notes = material = read_material(store, job_id, router.training.delays)
    refuse_trained(router, about.tasks)
    if about.actors != router.training.actors:
        notes.append(f"The router was fitted on another agent: {', '.join(router.training.actors)}.")
    live, gaps = live_policies(routers.live_runs(store, job_id, router.digest), episodes)
    notes += gaps
    return RouterStudy(name, router, material, evaluate(look_up(router, episodes) | live))
