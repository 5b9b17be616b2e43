"""How our own processes and threads take turns at a store: several readers or one writer.

DuckDB's lock only refuses, so a writer that merely retried would starve behind overlapping readers. Here
whoever waits holds a gate, which keeps newcomers out until the waiter is in.
"""

import fcntl
import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_log = logging.getLogger(__name__)

# A writer stuck behind someone's slow query opens the gate this often, so that others can still read.
_GATE_S = 2.0
_POLL_S = 0.005


@contextmanager
def turn(folder: Path, *, write: bool, patience: float) -> Iterator[bool]:
    """Whether the turn came in time. Without access to the folder, DuckDB's own lock has to do."""
    with ExitStack() as files:
        gate = seat = None
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            gate, seat = (files.enter_context(_open(folder / name)) for name in ("gate", "seat"))
        started = time.monotonic()
        seated = gate is None or seat is None or _queue(gate, seat, write, started + patience)
        if (waited := time.monotonic() - started) > _POLL_S:
            _log.debug("waited %.3f s to %s at %s", waited, "write" if write else "read", folder)
        yield seated


def _open(file: Path) -> BinaryIO:
    """A link planted here would have us create its target, and a pipe would have us wait for ever."""
    return os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666), "ab")


def _queue(gate: BinaryIO, seat: BinaryIO, write: bool, deadline: float) -> bool:
    while _lock(gate, fcntl.LOCK_EX, deadline):
        seated = _lock(
            seat, fcntl.LOCK_EX if write else fcntl.LOCK_SH, min(deadline, time.monotonic() + _GATE_S)
        )
        fcntl.flock(gate, fcntl.LOCK_UN)
        if seated or time.monotonic() >= deadline:
            return seated
        time.sleep(_GATE_S / 4)
    return False


def _lock(file: BinaryIO, mode: int, deadline: float) -> bool:
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(file, mode | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_S)
