"""The far side of `runner.background.processes`: one task, done for the reviewer."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from runner.importing import ImportResult, catch_up, import_paths
from runner.importing.own_tags import tag_mistakes
from runner.logs import log_to
from runner.offline import stay_offline
from store.db.database import Store, StoreBusy
from store.queries.trials import load_trial
from store.records import UserError
from tui.background import WorkState

_LEAST_REST_S = 0.5
_IDLE_REST_S = 2.0
# A few trials that changed are in before a notice about them could be read.
_WORTH_TELLING = 20


def tell(state: WorkState, text: str = "", experiment: int | None = None) -> None:
    print(f"\n{state}\t{json.dumps([text, experiment])}", flush=True)


def follow(store: Store, paths: list[str], context_window: int | None) -> None:
    os.nice(5)
    roots = [Path(path) for path in paths]
    _patiently(partial(catch_up, store, partial(_progress, "Reviewing again")))
    mistakes = _patiently(partial(tag_mistakes, store))
    tell(WorkState.FAILED if mistakes else WorkState.DONE, "\n".join(mistakes))
    first, rest = True, _LEAST_REST_S
    while roots:
        began = time.process_time()
        account = _patiently(
            partial(import_paths, store, roots, context_window, partial(_progress, "Importing"))
        )
        if first or account.new + account.updated >= _WORTH_TELLING:
            _report(account)
        first = False
        rest = _LEAST_REST_S if account.new + account.updated else min(rest * 1.25, _IDLE_REST_S)
        # Looking through a large job again and again must not take a core from the batch.
        time.sleep(min(max(rest, 4 * (time.process_time() - began)), 10))


def fork(
    store: Store,
    trial_id: int,
    step: int,
    operation: str | None,
    message: str | None,
    times: int,
    tasks: str | None,
    **changes: Any,
) -> None:
    from runner.batch.interrupts import run_to_the_end
    from runner.branching.fork import WhatIf, fork_trial
    from runner.experiment.design import Operation
    from runner.planning.spec import make_spec

    tell(WorkState.WORKING, f"Forking trial {trial_id} after step {step}")
    name = f"fork-{trial_id}-step-{step}-{time.strftime('%Y%m%d-%H%M%S')}"
    settings = {key: value for key, value in changes.items() if value is not None}
    fields = {"settings": settings, "attempts": times, "job_name": name, "tasks": [tasks] if tasks else []}
    spec = make_spec(None, fields)
    what_if = WhatIf(step, Operation(operation) if operation else None, message, settings)
    run_to_the_end(fork_trial(load_trial(store, trial_id).trial, what_if, spec, store.path))
    counts = store.query(
        "select effect, count(*), min(job_id) from pairs where experiment = ? group by 1 order by 1", [name]
    )
    if counts:
        effects = ", ".join(f"{count} {effect.replace('_', ' ')}" for effect, count, _ in counts)
        tell(WorkState.DONE, f"{name}: {effects}.", counts[0][2])
    else:
        tell(WorkState.FAILED, f"A branch of {name} has no verdict.")


def replay(store: Store, trial_id: int, tasks: str | None) -> None:
    from runner.batch.interrupts import run_to_the_end
    from runner.planning.spec import Spec
    from runner.replay.job import ReplayJob, Request
    from tui.reports.replay import findings_of

    async def work() -> None:
        await job.plan([trial_id])
        await job.run(lambda done, total: tell(WorkState.WORKING, f"{doing}: {done} of {total} steps"))

    tell(WorkState.WORKING, doing := f"Replaying trial {trial_id}")
    job = ReplayJob(store, Spec(tasks=[tasks] if tasks else []), Request(again=True))
    run_to_the_end(work())
    for entry in job.entries:
        if done := entry.replay:
            tell(
                WorkState.DONE, f"Replay of trial {trial_id}, {done.status}: {', '.join(findings_of(done))}."
            )
        else:
            tell(WorkState.FAILED, f"Trial {trial_id} was not replayed: {entry.problem}")


def _patiently[T](work: Callable[[], T]) -> T:
    while True:
        try:
            return work()
        except StoreBusy:
            time.sleep(1)


def _progress(doing: str, done: int, total: int) -> None:
    if total >= _WORTH_TELLING and done < total:
        tell(WorkState.WORKING, f"{doing}: {done:,} of {total:,} trials")
    elif total >= _WORTH_TELLING:
        tell(WorkState.DONE)


def _report(account: ImportResult) -> None:
    if not account.found and account.problems:
        tell(WorkState.FAILED, f"{account.problems[0].path}: {account.problems[0].cause}")
    elif account.found:
        problems = f", {len(account.problems):,} with problems (f lists them)" * bool(account.problems)
        tell(WorkState.DONE, f"Following {account.found:,} trials: {account.new:,} new{problems}.")
    else:
        tell(WorkState.DONE, "No trial is there yet. They will show as they arrive.")


def _end_with_reviewer() -> None:
    # Reading the descriptor takes no lock that the interpreter would need on its way out.
    while os.read(sys.stdin.fileno(), 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    task, db, arguments, level = sys.argv[1:]
    stay_offline()
    log_to(lambda line: print(f"\nlog\t{json.dumps(line)}", flush=True), int(level))
    threading.Thread(target=_end_with_reviewer, daemon=True).start()
    tasks: dict[str, Callable[..., None]] = {"follow": follow, "fork": fork, "replay": replay}
    try:
        tasks[task](Store(Path(db)), **json.loads(arguments))
    except (UserError, OSError) as error:
        tell(WorkState.FAILED, str(error))


if __name__ == "__main__":
    main()
