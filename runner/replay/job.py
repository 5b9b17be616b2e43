"""Which trials can be replayed, on which task, and their replays side by side."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from rules.analysis.replay import breakage, concluded, faithfulness
from rules.settings import Settings
from runner.batch.task_selection import choose_tasks
from runner.concurrency import for_each
from runner.experiment.transcript import as_happened
from runner.importing.settings import load_settings
from runner.planning.plan import ORACLE_CHECK
from runner.planning.spec import Spec
from runner.planning.suite import Task, TrialPlan
from runner.planning.variants import Variant
from runner.playback.script import USUAL_LIMIT_S, Script, script_of
from runner.replay.engine import Replayer
from runner.replay.sandbox import TaskSandbox
from runner.replay.tasks import TaskFinder, backend_for, network_leak
from runner.suites.harbor.suite import HarborSuite
from store.db.database import Store
from store.queries.trials import load_trials
from store.records import Grade, Replay, StoredTrial, Trial, UserError
from store.text import one_line
from store.writing.replays import save_replay

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Request:
    last_only: bool = False
    with_solution: bool = False
    network: bool = False
    again: bool = False

    def met_by(self, replay: Replay, task: Task) -> bool:
        return (
            not self.again
            and replay.task_checksum == task.checksum
            and (self.last_only or not replay.last_only)
            and (replay.with_solution or not self.with_solution)
            and (replay.network or not self.network)
        )


@dataclass(slots=True)
class Entry:
    """One trial's part in the command."""

    trial_id: int
    name: str
    reward: float | None
    """As recorded."""
    task: Task | None = None
    other_task: bool = False
    steps: int = 0
    """Those with a call to do again."""
    skipped: int = 0
    replay: Replay | None = None
    problem: str | None = None


@dataclass(slots=True)
class ReplayJob:
    store: Store
    spec: Spec
    request: Request
    entries: list[Entry] = field(default_factory=list)
    _suite: HarborSuite = field(init=False)
    _settings: Settings = field(init=False)

    async def plan(self, trial_ids: Sequence[int]) -> None:
        """Starts nothing. Each entry gets its problem, its earlier replay, or neither."""
        self._settings, finder = load_settings(self.store.path), TaskFinder(self.spec.tasks)
        self._suite = HarborSuite([], backend_for(self.store, trial_ids, self.spec.backend), self.spec, {})
        for stored in load_trials(self.store, trial_ids):
            self.entries.append(entry := Entry(stored.trial_id, stored.trial.name, stored.trial.reward))
            try:
                _check(stored.trial)
                entry.task = task = finder.task_of(stored.trial)
                entry.other_task = stored.trial.task_checksum not in (None, task.checksum)
                script = self.script(stored)
                entry.steps, entry.skipped = len(script.steps), len(script.skipped)
                if stored.replay and self.request.met_by(stored.replay, task):
                    entry.replay = stored.replay
                else:
                    await self._check_task(task)
            except UserError as error:
                entry.problem = str(error)

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if not (entry.replay or entry.problem)]

    async def run(self, progress: Callable[[int, int], None]) -> None:
        """Each replay is stored as it ends, so a killed command can go on. Progress is in steps."""
        waiting = self.waiting
        total, done = sum(entry.steps + 1 for entry in waiting), dict[int, int]()

        def reached(entry: Entry, steps: int) -> None:
            done[entry.trial_id] = steps
            progress(sum(done.values()), total)

        async def one(entry: Entry) -> None:
            try:
                entry.replay = await self._replay(entry, partial(reached, entry))
            except Exception as error:  # Each back end has errors of its own, and they cost only this trial.
                _log.debug("The replay of %s failed", entry.name, exc_info=True)
                entry.problem = one_line(str(error).partition("\n\n")[0] or repr(error), 400)
            reached(entry, entry.steps + 1)

        progress(0, total)
        await for_each(waiting, one, self.spec.concurrency)

    async def _replay(self, entry: Entry, progress: Callable[[int], None]) -> Replay:
        assert entry.task
        [stored] = await asyncio.to_thread(list, load_trials(self.store, [entry.trial_id]))
        trial, request = stored.trial, self.request
        replayer = Replayer(
            self.script(stored),
            partial(self.sandbox, entry.task),
            self._settings.pass_threshold,
            Grade(0, trial.reward, False, trial.verifier.tests) if request.last_only else None,
            request.with_solution and entry.task.has_oracle,
            _command_limit(trial),
        )
        await replayer.run(progress)
        replay = Replay(
            faithfulness(trial, replayer.grades[-1]),
            replayer.grades,
            self._suite.backend,
            entry.task.checksum,
            entry.other_task,
            request.last_only,
            request.with_solution,
            request.network,
            next(iter(replayer.differences), None),
            replayer.skipped,
        )
        replay = self._suite.mask().hide(concluded(replay, trial))
        await asyncio.to_thread(save_replay, self.store, entry.trial_id, replay, breakage(replay))
        return replay

    def script(self, stored: StoredTrial) -> Script:
        return script_of(as_happened(stored.trial), self._settings, stored.review.files)

    @asynccontextmanager
    async def sandbox(self, task: Task) -> AsyncIterator[TaskSandbox]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            # Back ends name a sandbox after its trial, and several are open at once.
            trial = Path(folder, f"replay-{secrets.token_hex(4)}")
            config = self._suite.trial_config(TrialPlan(task, ORACLE_CHECK), trial)
            async with TaskSandbox.open(config, self.request.network) as sandbox:
                yield sandbox

    async def _check_task(self, task: Task) -> None:
        """The task is held to all that a batch asks of it."""
        await choose_tasks([task], self.spec, None, [])
        if cause := await self._suite.refusal(TrialPlan(task, Variant("nop", "nop"))):
            raise UserError(cause)
        if (task.path / "steps").is_dir():
            raise UserError("its task has several stages, which cannot be replayed")
        if not self.request.network and network_leak(task):
            raise UserError("its Compose file sets up networks of its own; --network permits them")


def _check(trial: Trial) -> None:
    if trial.running:
        raise UserError("it is still running")
    if not trial.steps:
        raise UserError("it has no recorded steps")
    if trial.setup.get("agent") == "one-reply":
        raise UserError("its agent made no calls: the harness read the answer from its reply")


def _command_limit(trial: Trial) -> int:
    options = trial.setup.get("options")
    seconds = options.get("command_timeout_s") if isinstance(options, dict) else None
    return seconds if isinstance(seconds, int) and seconds > 0 else USUAL_LIMIT_S
