"""Getting the runs of an experiment: from the job's folder where they are done, and else by running them."""

import asyncio
import json
import logging
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from runner.agent.conversation import turns
from runner.agent.spending import Budget
from runner.batch.ending import TrialResult, read_ending
from runner.batch.engine import Scheduler, Work
from runner.batch.progress import Progress
from runner.batch.recorder import recording
from runner.batch.servers import Servers
from runner.experiment.intervention import Intervention
from runner.experiment.transcript import digest, intact
from runner.files import write_json, write_sidecar
from runner.importing import open_store
from runner.importing.settings import load_settings
from runner.planning.job import JobFolder
from runner.planning.spec import Spec
from runner.planning.suite import Suite, TrialPlan
from runner.planning.variants import Variant
from store.db.database import Store
from store.queries.batches import scored_paths
from store.readers import Found, read
from store.records import Fork, Role, Trial, UserError
from store.sidecar import SIDECAR, Sidecar
from store.writing.saving import remove_trial_at

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class BranchPlan:
    """One run that an experiment needs."""

    folder: Path
    attempt: TrialPlan
    intervention: Intervention = field(default_factory=Intervention)
    parent: Trial | None = None
    """Whose record the prefix comes from. None for a factual run."""
    fork: Fork | None = None

    def origin(self) -> dict[str, Any] | None:
        prefix = self.intervention.prefix
        if not self.parent:
            return None
        origin = {"trial": self.parent.harbor_id, "steps": len(prefix), "sha256": digest(prefix)}
        return origin | ({"agent": self.parent.agent or "another agent"} if self.intervention.adopted else {})


@dataclass(slots=True)
class Branches:
    suite: Suite
    job: JobFolder
    store: Store
    variants: dict[str, Variant]
    """By name, with their servers reached."""
    progress: Progress
    record: Callable[[Path], None]
    concurrency: int
    problems: list[str]
    budget: Budget
    turns_taken: int = 0
    """By this command: what was restored or resumed does not count."""
    last_failure: TrialResult | None = None
    """The latest run that ended without a verdict."""
    _engine: Scheduler = field(init=False)
    _slots: asyncio.Semaphore = field(init=False)
    _stored: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self._engine = Scheduler(lambda folder, _: self.record(folder), self.concurrency, self.budget)
        self._slots = asyncio.Semaphore(self.concurrency)
        resumed = any(self.job.path.glob("*/result.json"))
        self._stored = scored_paths(self.store, self.job.path) if resumed else set()

    async def obtain(self, branch: BranchPlan) -> Trial | None:
        """None where the run has no verdict, or no sound record."""
        # Rule agents never wait, and would otherwise keep Ctrl-C and the importer out.
        await asyncio.sleep(0)
        origin = branch.origin()
        if not (trial := self._kept(branch, origin)):
            await self._forget(branch.folder)
            sidecar = self._sidecar(branch, origin)
            play = partial(self.suite.play, branch.attempt, branch.folder, sidecar, branch.intervention)
            work = Work(branch.folder, play, branch.attempt.variant)
            async with self._slots:
                ending = await self._engine.run(work, self.progress)
            if ending is None:
                return None
            trial = _read(branch.folder)
            self.turns_taken += turns(trial.steps[len(branch.intervention.prefix) :])
            if ending.reward is None:
                self.last_failure = ending
                return None
        if intact(trial) and (not origin or digest(trial.steps[: origin["steps"]]) == origin["sha256"]):
            return trial
        problem = (
            f"{branch.folder} does not match its hash, so it is in no new pair. Delete it to run it again."
        )
        self.problems.append(problem)
        _log.warning(f"problem: {problem}")
        if branch.fork:
            self._amend(branch.folder, fork=None)
        return None

    async def carry(self, branch: BranchPlan) -> None:
        """Make the branch a copy of its parent, which ended before anything could be done to it."""
        assert branch.parent
        origin, folder, source = branch.origin(), branch.folder, Path(branch.parent.path)
        if self._kept(branch, origin):
            return
        await self._forget(folder)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(
            source, folder, symlinks=True, ignore=lambda at, _: ["result.json"] * (at == str(source))
        )
        backend, limit_s, setup = branch.parent.backend, branch.parent.time_limit_s, branch.parent.setup
        sidecar = self._sidecar(branch, origin)
        setup = {
            name: setup[name] for name in setup if name not in ("experiment", "excluded")
        } | sidecar.setup
        write_sidecar(folder, replace(sidecar, backend=backend, time_limit_s=limit_s, setup=setup))
        result = json.loads((source / "result.json").read_bytes())
        result["config"]["trial_name"] = folder.name
        own = {"id": str(uuid4()), "trial_name": folder.name, "trial_uri": folder.as_uri()}
        write_json(folder / "result.json", result | own)
        self.record(folder)
        if ending := read_ending(folder):
            self.progress.count(ending, fresh=False)

    def describe(self, folder: Path, **facts: object) -> None:
        """Add to a run's setup what only became known after it."""
        if (folder / SIDECAR).exists():
            self._amend(folder, setup=json.loads((folder / SIDECAR).read_bytes())["setup"] | facts)

    def _amend(self, folder: Path, **fields: object) -> None:
        before = json.loads((folder / SIDECAR).read_bytes())
        if (after := json.loads(json.dumps(before | fields))) != before:
            write_json(folder / SIDECAR, after)
            self.record(folder)

    async def _forget(self, folder: Path) -> None:
        """Left in the store, a run that is being replaced would make its pair count twice."""
        if str(folder) in self._stored:
            await asyncio.to_thread(remove_trial_at, self.store, folder)

    def _kept(self, branch: BranchPlan, origin: dict[str, Any] | None) -> Trial | None:
        """The run that an earlier command left, unless its parent or baseline has been replaced since."""
        if (ending := read_ending(branch.folder)) is None or ending.reward is None:
            return None
        trial = _read(branch.folder)
        if trial.setup.get("prefix") != origin or (intact(trial) and trial.fork != branch.fork):
            return None
        self.progress.count(ending, fresh=False)
        return trial

    def _sidecar(self, branch: BranchPlan, origin: dict[str, Any] | None) -> Sidecar:
        sidecar = branch.attempt.sidecar(self.job.id, self.suite.backend)
        if not origin:
            return sidecar
        return replace(sidecar, role=Role.BRANCH, fork=branch.fork, setup=sidecar.setup | {"prefix": origin})


def _read(folder: Path) -> Trial:
    return read(Found(str(folder), "", 0))


@asynccontextmanager
async def open_branches(
    spec: Spec, suite: Suite, variants: Sequence[Variant], job: JobFolder, db: Path, problems: list[str]
) -> AsyncIterator[Branches]:
    """Reach the servers, hold the job's folder, and store each run as it ends."""
    budget = Budget.of_job(job.path, spec.max_cost)
    servers, causes = Servers(list(variants), spec, budget), list[str]()
    await servers.reach(causes)
    if causes:
        raise UserError("\n".join(causes))
    store = open_store(db, create=True)
    progress = Progress("runs", 1, load_settings(store.path).pass_threshold)
    with job.held():
        servers.remember(job)
        async with (
            recording(store, job) as record,
            servers.serving(servers.variants, job, causes) as ready,
        ):
            if causes:
                raise UserError("\n".join(causes))
            try:
                yield Branches(suite, job, store, ready, progress, record, spec.concurrency, problems, budget)
            finally:
                await suite.close()
