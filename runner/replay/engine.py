"""One trial's replay: do each step, and grade each state that differs from the one before.

A copy can take as long to make as to grade, so the steps go on while it is graded. Gradings take turns,
since two at once would upset tests that time things.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from rules.analysis.replay import same_verdict
from runner.agent.shell import SandboxShell
from runner.concurrency import task_group
from runner.logs import timed
from runner.playback.player import Player
from runner.playback.probe import probe
from runner.playback.script import USUAL_LIMIT_S, Script
from runner.replay.sandbox import TaskSandbox
from store.records import Grade, StepNote

_log = logging.getLogger(__name__)

_IDLE_PROCESSES = 2
"""Those that only keep a sandbox alive."""

type OpenSandbox = Callable[[], AbstractAsyncContextManager[TaskSandbox]]


@dataclass(slots=True)
class _Grading:
    done: int
    """How many of the script's steps the state comes after."""
    busy: bool
    """Recorded commands have left processes running."""
    whole: bool
    """A snapshot would hold all of the state."""
    earlier: "_Grading | None"
    state_kept: asyncio.Event = field(default_factory=asyncio.Event)
    """From here on, the next step may change the sandbox."""
    finished: asyncio.Event = field(default_factory=asyncio.Event)

    async def wait_for_turn(self) -> None:
        if self.earlier:
            await self.earlier.finished.wait()


@dataclass(slots=True)
class Replayer:
    script: Script
    open_sandbox: OpenSandbox
    threshold: float
    recorded: Grade | None = None
    """With it, only the end state is graded, and again if it differs from this."""
    with_solution: bool = False
    command_limit_s: int = USUAL_LIMIT_S
    """For the calls of our own agent."""
    grades: list[Grade] = field(default_factory=list)
    differences: list[StepNote] = field(default_factory=list)
    skipped: list[StepNote] = field(default_factory=list)

    async def run(self, progress: Callable[[int], None]) -> None:
        steps = self.script.steps
        async with self.open_sandbox() as live, task_group() as gradings:
            player = await self._player(live)
            start, graded = await probe(player.shell), None
            grading: _Grading | None = None
            for done in range(len(steps) + 1):
                if done:
                    progress(done)
                    with timed(_log, f"step {steps[done - 1].number}"):
                        await player.play(steps[done - 1])
                if self.recorded and done < len(steps):
                    continue
                state = await probe(player.shell) if done else start
                own = player.terminal.pids if player.terminal else frozenset()
                state = replace(state, pids=state.pids - start.pids - own)
                # What a process holds cannot be seen, so any step may have changed it.
                running = bool(state.pids) or len(start.pids) > _IDLE_PROCESSES or live.has_sidecars
                if running or state != graded:
                    whole = not running and state.outside == start.outside
                    if grading:  # Or copies would pile up.
                        await grading.wait_for_turn()
                    grading, graded = _Grading(done, bool(state.pids), whole, grading), state
                    gradings.create_task(self._grade(live, grading))
                    await grading.state_kept.wait()
        self.differences = sorted(player.differences + player.other_files, key=lambda note: note.step)
        self.skipped = sorted(self.script.skipped + player.skipped, key=lambda note: note.step)

    async def _grade(self, live: TaskSandbox, grading: _Grading) -> None:
        step = self.script.steps[grading.done - 1].number if grading.done else 0
        # The first state is that of any new sandbox, which the steps need not wait for.
        needs_copy = grading.done and (self.with_solution or not live.grades_apart)
        snapshot = live.snapshot() if needs_copy and grading.whole else nullcontext()
        async with snapshot as open_copy, AsyncExitStack() as last_copy:
            fresh = open_copy or partial(self._from_start, grading.done)
            if not live.grades_apart:
                grading.state_kept.set()
            if not open_copy:  # Processes that are started again would run on while they waited.
                await grading.wait_for_turn()
            # Nothing follows the last state, so its first grading needs no copy.
            in_place = grading.done == len(self.script.steps)

            async def once(solved: bool = False) -> Grade:
                nonlocal in_place
                here = not solved and (live.grades_apart or in_place)
                in_place = False
                await last_copy.aclose()
                sandbox = live if here else await last_copy.enter_async_context(fresh())
                await grading.wait_for_turn()
                if solved:
                    await sandbox.solve(grading.busy)
                with timed(_log, f"grading after step {step}"):
                    return await sandbox.grade(step, self.threshold, grading.busy)

            self.grades.append(await self._verdict(once))
            grading.state_kept.set()
            grading.finished.set()

    async def _verdict(self, once: Callable[..., Awaitable[Grade]]) -> Grade:
        """Timing tests flip by themselves, so news is confirmed."""
        grade, before = await once(), self.grades[-1] if self.grades else self.recorded
        news = not same_verdict(grade, before) if before else grade.passed
        if news and not same_verdict(grade, second := await once()):
            grade = replace(second if same_verdict(second, await once()) else grade, steady=False)
        if self.with_solution:
            solved = grade if grade.passed else await once(solved=True)
            if not solved.passed and not (before and before.solvable is False):
                solved = await once(solved=True)
            grade.solvable = None if solved.reward is None else solved.passed
        return grade

    @asynccontextmanager
    async def _from_start(self, done: int) -> AsyncIterator[TaskSandbox]:
        async with self.open_sandbox() as sandbox:
            player = await self._player(sandbox)
            for step in self.script.steps[:done]:
                await player.play(step)
            yield sandbox

    async def _player(self, sandbox: TaskSandbox) -> Player:
        shell = await SandboxShell.start(sandbox.agent_environment, self.command_limit_s)
        return await Player.start(shell, self.script.workdir, sandbox.agent_timeout_sec)
