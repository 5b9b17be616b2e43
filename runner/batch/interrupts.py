"""Ctrl-C, a kill and a lost terminal all end a batch in good order."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from harbor.utils.async_cleanup import with_async_cleanup

from runner.janitor import private_temp_folder

_log = logging.getLogger(__name__)

INTERRUPTED = 130


def run_to_the_end[T](work: Coroutine[Any, Any, T]) -> T:
    """In place of asyncio.run. The first signal cancels the work; a second leaves the rest to the janitor."""

    async def guarded() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, _interrupt, task, number)
        return await with_async_cleanup(work)  # Closes the clients that cloud back ends share.

    try:
        with private_temp_folder():
            return asyncio.run(guarded())
    except asyncio.CancelledError:
        _log.info("Interrupted. The same command goes on from here.")
        raise SystemExit(INTERRUPTED) from None


def _interrupt(task: asyncio.Task[Any], number: int) -> None:
    if not task.cancelling():
        task.cancel()
        with suppress(OSError):
            _log.info("Stopping the running trials. Press Ctrl-C again to leave at once.")
    elif number == signal.SIGINT:
        print("\x1b[?25h" if os.isatty(2) else "", end="", file=sys.__stderr__, flush=True)  # The cursor.
        os._exit(INTERRUPTED)
