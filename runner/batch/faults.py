"""When each task's fault comes, where --fault-at names a job."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rules.analysis import formats
from runner.experiment.design import EARLIEST_FAULT, fault_action
from runner.importing import open_store
from runner.planning.suite import Task
from runner.planning.variants import Variant
from store.queries.names import find_job
from store.queries.routers import undisturbed_lengths
from store.records import UserError

_log = logging.getLogger(__name__)


def time_faults(
    tasks: Sequence[Task], variants: Sequence[Variant], db: Path
) -> tuple[list[Task], list[Variant]]:
    """Time each task's fault. A task that has no time is left out of every variant, so they stay alike."""
    jobs = {at for variant in variants if isinstance(at := variant.live.fault_at, str)}
    timings: dict[int | str, dict[str, int]] = {job: _timing(db, job) for job in sorted(jobs)}
    kept = [task for task in tasks if all(task.name in timing for timing in timings.values())]
    lacking = f"no undisturbed run of {4 * EARLIEST_FAULT} actions or more in {', '.join(sorted(jobs))}"
    if not kept:
        raise UserError(f"No fault can be timed: these tasks have {lacking}.")
    if len(kept) < len(tasks):
        _log.info(f"Left out: {formats.counted(len(tasks) - len(kept), 'task')} with {lacking}.")
    timed = [replace(v, live=replace(v.live, actions=timings.get(v.live.fault_at, {}))) for v in variants]
    return kept, timed


def _timing(db: Path, job: str) -> dict[str, int]:
    store = open_store(db)
    lengths = undisturbed_lengths(store, find_job(store, job))
    return {task: action for task, length in lengths.items() if (action := fault_action(length))}
