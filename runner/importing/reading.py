"""Reading and reviewing many trials: in this process, or on all cores when there is enough to do."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

from runner.importing.rulebook import Rulebook
from store.readers import Found, read
from store.records import CopiedLines, UserError
from store.writing.rows import Reading, TrialRows

# Starting workers and passing their rows back takes as long as importing this much.
_PARALLEL_BYTES = 20 * 2**20
# What a trial costs beyond its size, in bytes that take as long.
_TRIAL_BYTES = 20_000
_PARCEL_BYTES = 4 * 2**20
# One process writes, and more workers than this only wait for it.
_MOST_WORKERS = 8


class Order(NamedTuple):
    found: Found
    stamp: str
    given_window: int | None
    job_key: str | None = None
    """For a row, whose file does not say."""
    copied_lines: CopiedLines | None = None


def read_all(orders: Sequence[Order], rulebook: Rulebook) -> Iterator[Reading]:
    work = partial(_read_parcel, rulebook=rulebook)
    return chain.from_iterable(
        on_all_cores(work, parcels(orders, _cost, _PARCEL_BYTES), sum(map(_cost, orders)))
    )


def on_all_cores[P, R](work: Callable[[P], R], pieces: Iterable[P], cost: int) -> Iterator[R]:
    """The results in order. `cost` is that of all the work, in bytes of files that take as long to import."""
    _collect_rarely()
    workers = min(_usable_cores(), _MOST_WORKERS)
    saved = cost - cost / workers
    if saved <= _PARALLEL_BYTES or multiprocessing.current_process().daemon:
        yield from map(work, pieces)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        # Only a few pieces are ahead of the writer, so memory does not grow with the work.
        ahead: deque[Future[R]] = deque()
        for piece in pieces:
            ahead.append(pool.submit(work, piece))
            if len(ahead) > workers + 6:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    except BrokenExecutor as error:
        raise UserError("A worker was killed, perhaps for memory. Run the command again to go on.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _usable_cores() -> int:
    """A job on a shared machine may be held to a few of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parcels[T](items: Iterable[T], weight: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Runs of items, each ended as soon as its weight reaches `most`."""
    parcel: list[T] = []
    total = 0
    for item in items:
        parcel.append(item)
        total += weight(item)
        if total >= most:
            yield parcel
            parcel, total = [], 0
    if parcel:
        yield parcel


def _cost(order: Order) -> int:
    return order.found.size + _TRIAL_BYTES


def _read_parcel(orders: Sequence[Order], rulebook: Rulebook) -> list[Reading]:
    trials = [read(order.found, order.copied_lines) for order in orders]
    for order, trial in zip(orders, trials, strict=True):
        trial.given_window, trial.job.key = order.given_window, order.job_key or trial.job.key
    return list(map(_reading, orders, rulebook.rows(trials)))


def _reading(order: Order, rows: TrialRows) -> Reading:
    """The store's memory is set by the size, which is known of a compressed file only now."""
    found, row_bytes = order.found, rows.packed_size()
    return Reading(rows, order.stamp, max(row_bytes, found.size) if found.packed else found.size, row_bytes)


def _collect_rarely() -> None:
    """Reading makes millions of objects and no cycles, which the default threshold keeps searching for."""
    gc.set_threshold(100_000)


def _start_worker() -> None:
    """Ctrl-C is the parent's to handle, and a parent killed outright must leave no worker behind."""
    _collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
