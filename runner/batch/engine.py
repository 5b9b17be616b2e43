"""Runs trials a few at a time, and stops asking a server that stays down."""

import asyncio
import shutil
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from runner.batch.ending import Ending, read_ending
from runner.batch.progress import Progress
from runner.cli.output import say
from runner.together import for_each
from store.text import one_line

STRIKES = 3
"""This many trials in a row, lost to one server, show that it is down and not just choking on one prompt."""
_CAUSES_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Work:
    folder: Path
    play: Callable[[], Awaitable[None]]
    """Leaves a trial in the folder."""
    server: str | None = None
    """Names the model's server, where there is one."""


@dataclass(slots=True)
class Engine:
    finished: Callable[[Path, Ending], None]
    concurrency: int
    down: set[str] = field(default_factory=set)
    _strikes: Counter[str] = field(default_factory=Counter)
    _causes: set[str] = field(default_factory=set)

    async def run_all(self, works: Iterable[Work], progress: Progress) -> None:
        with progress.shown():
            await for_each(works, lambda work: self.run(work, progress), self.concurrency)

    async def run(self, work: Work, progress: Progress) -> Ending | None:
        """Replaces whatever is in the folder. None where the trial was not run."""
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError  # Harbor swallows one that comes while it stops a sandbox.
        if work.server in self.down:
            return None
        progress.running += 1
        try:
            if work.folder.exists():
                shutil.rmtree(work.folder)
            await work.play()
        except Exception as error:  # One trial's fault must not cost the others.
            self._complain(work, f"could not run: {one_line(str(error), 400) or repr(error)}")
        finally:
            progress.running -= 1
        if (ending := read_ending(work.folder)) is None:
            shutil.rmtree(work.folder, ignore_errors=True)
            return None
        self.finished(work.folder, ending)
        if ending.reward is None and ending.error:
            self._complain(work, f"errored: {ending.error}: {one_line(ending.cause, 400)}")
        progress.count(ending)
        if work.server:
            self._watch(work.server, ending)
        return ending

    def _watch(self, server: str, ending: Ending) -> None:
        self._strikes[server] = self._strikes[server] + 1 if ending.server_failed else 0
        if self._strikes[server] >= STRIKES and server not in self.down:
            self.down.add(server)
            say(f"Stopping early for {server}: it failed {STRIKES} trials in a row.")

    def _complain(self, work: Work, cause: str) -> None:
        if cause not in self._causes and len(self._causes) < _CAUSES_SHOWN:
            self._causes.add(cause)
            say(f"{work.folder.name} {cause}")
