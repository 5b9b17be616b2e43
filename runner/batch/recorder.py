"""Puts finished trials in the store, beside the batch and never in its way."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from runner.importing.importer import import_now, import_paths
from runner.planning.job import JobFolder
from store.db.database import Store
from store.queries.batches import repeated_attempts, replaced_jobs
from store.records import UserError
from store.writing.saving import remove_trial_at

_log = logging.getLogger(__name__)

_LEAST_PAUSE_S = 1.0
_LONGEST_PAUSE_S = 5.0
# Always the same thread: each one that uses DuckDB keeps a heap of its own.
_THREAD = ThreadPoolExecutor(1)


@asynccontextmanager
async def recording(store: Store, job: JobFolder) -> AsyncIterator[Callable[[Path], None]]:
    """Gives the function to call with each finished trial's folder."""
    waiting: list[Path] = []
    ended = asyncio.Event()
    worker = asyncio.create_task(_keep_up(store, waiting, ended))
    try:
        yield waiting.append
    finally:
        ended.set()
        await worker
        try:
            # If the store is still held, this leaves a note beside it for the next command.
            await asyncio.wrap_future(_THREAD.submit(_store_whole, store, job))
        except UserError as error:
            _log.warning(f"warning: the trials are safe in {job.path}, but not all are in the store: {error}")


def _store_whole(store: Store, job: JobFolder) -> None:
    """The store outlives deleted folders, so it may still hold what ran in these places before."""
    import_paths(store, [job.path])
    # Harbor's resume deletes a cancelled trial, and runs it again under another name.
    for paths in repeated_attempts(store, str(job.path)):
        if len(gone := [Path(path) for path in paths if not Path(path).exists()]) < len(paths):
            for folder in gone:
                remove_trial_at(store, folder)
    twice = store.query(
        "select path from trials where starts_with(path, ?) group by job_id, path having count(reward) > 1",
        [f"{job.path}/"],
    )
    if rerun := [Path(path) for (path,) in twice if Path(path, "result.json").exists()]:
        for folder in rerun:
            remove_trial_at(store, folder)
        import_paths(store, rerun)
        _log.info(f"Trials that were deleted and ran again replace their stored results: {len(rerun)}.")
    if ids := " ".join(map(str, replaced_jobs(store, str(job.path), job.id))):
        _log.info(
            f"note: The store also holds what was in {job.path} before, under the same name. "
            f"`runner remove {ids} --yes` takes that out."
        )


async def _keep_up(store: Store, waiting: list[Path], ended: asyncio.Event) -> None:
    pause, warned = _LEAST_PAUSE_S, False
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), pause)
            return
        if not (folders := waiting[:]):
            continue
        started = time.monotonic()
        try:
            await asyncio.wrap_future(_THREAD.submit(import_now, store, folders, None, None))
            del waiting[: len(folders)]
        except (UserError, OSError) as error:
            if not warned:
                _log.warning(f"warning: {error} The batch goes on, and its trials will be stored later.")
            warned = True
        # A transaction costs the same for one trial as for twenty, so under load they are gathered.
        pause = min(max(_LEAST_PAUSE_S, 25 * (time.monotonic() - started)), _LONGEST_PAUSE_S)
