"""What a batch with a router or a fault settles before it plans its trials."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rules.analysis import wording
from runner.batch.suite import Task
from runner.batch.variants import Variant
from runner.cli.output import say
from runner.experiment.design import EARLIEST_FAULT, fault_action
from runner.importing import open_store
from store.queries.names import find_job
from store.queries.routers import undisturbed_lengths
from store.records import UserError


def settle(tasks: Sequence[Task], variants: Sequence[Variant], db: Path) -> tuple[list[Task], list[Variant]]:
    """Time each task's fault. A task that has no time is left out of every variant, so they stay alike."""
    jobs = {at for variant in variants if isinstance(at := variant.live.fault_at, str)}
    timings: dict[int | str, dict[str, int]] = {job: _timing(db, job) for job in sorted(jobs)}
    kept = [task for task in tasks if all(task.name in timing for timing in timings.values())]
    lacking = f"no undisturbed run of {4 * EARLIEST_FAULT} actions or more in {', '.join(sorted(jobs))}"
    if not kept:
        raise UserError(f"No fault can be timed: these tasks have {lacking}.")
    if len(kept) < len(tasks):
        say(f"Left out: {wording.counted(len(tasks) - len(kept), 'task')} with {lacking}.")
    for note in dict.fromkeys(note for variant in variants for note in _notes(variant, kept)):
        say(f"note: {note}")
    timed = [replace(v, live=replace(v.live, actions=timings.get(v.live.fault_at, {}))) for v in variants]
    return kept, timed


def _timing(db: Path, job: str) -> dict[str, int]:
    store = open_store(db)
    lengths = undisturbed_lengths(store, find_job(store, job))
    return {task: action for task, length in lengths.items() if (action := fault_action(length))}


def _notes(variant: Variant, tasks: Sequence[Task]) -> list[str]:
    if not (router := variant.live.router):
        return []
    name, training, notes = variant.live.router_name, router.training, []
    if router.policies.cir is None:
        notes.append(f"{name} holds the policy never: it records its scores, and does not refresh.")
    if (actor := wording.actor(variant.agent, variant.model)) not in training.actors:
        notes.append(f"{name} was fitted on {', '.join(training.actors)}, and may misjudge {actor}.")
    if seen := sum(task.name in training.tasks for task in tasks):
        notes.append(f"{name} was trained on {seen:,} of these tasks, so they are no test of it.")
    return notes
