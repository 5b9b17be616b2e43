"""A batch from start to end."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from runner.agent.spending import Budget
from runner.batch.ending import TrialResult, read_ending
from runner.batch.engine import Scheduler, Work
from runner.batch.faults import time_faults
from runner.batch.harbor_files import write_result
from runner.batch.progress import Display, Progress
from runner.batch.recorder import recording
from runner.batch.servers import Servers
from runner.batch.task_selection import choose_tasks, failed_in, keep_out_of_tasks, open_suite
from runner.files import write_sidecar
from runner.importing import open_store
from runner.importing.settings import load_settings
from runner.planning.plan import BatchPlan, make_plan
from runner.planning.spec import Spec
from runner.planning.suite import Suite, TrialPlan, refused
from runner.planning.variants import Variant, expand
from runner.suites.alfworld.suite import GameSuite
from runner.suites.alfworld.trial_folder import write_games_config
from store.db.database import Store, StoreBusy
from store.queries.batches import oracle_verdicts
from store.records import Outcome, UserError
from store.text import one_line

if TYPE_CHECKING:
    from runner.suites.harbor.job import HarborJob
    from runner.suites.harbor.suite import HarborSuite

_log = logging.getLogger(__name__)

_RESULT_EVERY_S = 5


@dataclass(slots=True)
class Batch:
    spec: Spec
    suite: Suite
    plan: BatchPlan
    db: Path
    problems: list[str]
    """What was asked for and cannot run. It costs nothing else, but the batch is not whole."""
    pass_mark: float
    endings: dict[Path, TrialResult] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    """The tasks that --skip-broken left out."""
    ran: int = 0
    budget: Budget = field(default_factory=Budget)
    _verdicts: dict[str, bool] = field(default_factory=dict)
    _adopted: dict[Path, TrialPlan] = field(default_factory=dict)
    _written: float = 0.0

    def look(self) -> None:
        """See what the job's folder holds already, and which task versions the store has seen checked."""
        if harbor := self._harbor_job():
            self._adopted |= harbor.adopt()
        for folder in self.plan.oracles | self.plan.attempts:
            if ending := read_ending(folder):
                self.endings[folder] = ending
        # Other limits or variables can give a reference solution another score.
        if (
            self.plan.oracles
            and self.db.exists()
            and not (self.spec.controls.essence() or self.spec.verifier_env)
        ):
            with suppress(StoreBusy):
                self._verdicts = oracle_verdicts(Store(self.db), self.suite.backend)

    def missing(self) -> dict[Path, TrialPlan]:
        attempts = self._unsettled(self.plan.attempts)
        return {folder: a for folder, a in attempts.items() if a.task.name not in self.skipped}

    def missing_oracles(self) -> dict[Path, TrialPlan]:
        oracles = self._unsettled(self.plan.oracles)
        return {f: a for f, a in oracles.items() if a.task.checksum not in self._verdicts or f.exists()}

    async def run(self, show: Display = nullcontext) -> None:
        plan, job = self.plan, self.plan.job
        self.look()
        wanted = {attempt.variant.name for attempt in self.missing().values()}
        self.budget = Budget.of_job(job.path, self.spec.max_cost)
        servers = Servers([v for v in plan.variants if v.name in wanted], self.spec, self.budget)
        await servers.reach(self.problems)
        store = open_store(self.db, create=True)
        with job.held():
            self.look()  # Another runner may have held the folder until just now.
            servers.remember(job)
            for folder, attempt in self._adopted.items():
                write_sidecar(folder, attempt.sidecar(job.id, self.suite.backend))
            self._write_plan(servers.variants)
            self._write_result()
            _log.info(
                f"{job.path} ({self.suite.backend}): {len(self.missing())} of {len(plan.attempts)} to run"
            )
            async with recording(store, job) as record:
                engine = Scheduler(partial(self._finished, record), self.spec.concurrency, self.budget)
                try:
                    await self._check_tasks(engine, show)
                    if self.skipped:
                        self._write_plan(servers.variants)
                    progress = self._progress()
                    for group in servers.groups():
                        async with servers.serving(group, job, self.problems) as variants:
                            with show(progress):
                                await engine.run_all(self._works(self.missing(), variants), progress)
                finally:
                    self._write_result()
                    await self.suite.close()

    async def _check_tasks(self, engine: Scheduler, show: Display) -> None:
        if oracles := self.missing_oracles():
            variants = {attempt.variant.name: attempt.variant for attempt in oracles.values()}
            progress = Progress("reference solutions", len(oracles), self.pass_mark)
            with show(progress):
                await engine.run_all(self._works(oracles, variants), progress)
        broken = [a.task.name for folder, a in self.plan.oracles.items() if not self._passed(folder, a)]
        if broken:
            advice = "They are left out." if self.spec.skip_broken else "--skip-broken leaves such tasks out."
            _log.warning(
                f"warning: the reference solution fails: {one_line(', '.join(broken), 1000)}. {advice}"
            )
        if self.spec.skip_broken:
            self.skipped = set(broken)

    def _passed(self, folder: Path, oracle: TrialPlan) -> bool:
        ending = self.endings.get(folder)
        here = ending is not None and ending.outcome(self.pass_mark) is Outcome.PASSED
        return here or self._verdicts.get(oracle.task.checksum, False)

    def _progress(self) -> Progress:
        done = [e for folder, e in self.endings.items() if e.stands and folder in self.plan.attempts]
        progress = Progress("trials", len(done) + len(self.missing()), self.pass_mark)
        for ending in done:
            progress.count(ending, fresh=False)
        return progress

    def _works(self, attempts: Mapping[Path, TrialPlan], variants: Mapping[str, Variant]) -> Iterator[Work]:
        job = self.plan.job
        for folder, planned in attempts.items():
            if variant := variants.get(planned.variant.name):
                attempt = replace(planned, variant=variant.seeded(job.seed, planned.number))
                sidecar = attempt.sidecar(job.id, self.suite.backend)
                live = variant.live.intervention(attempt.task.name, variant.options)
                yield Work(folder, partial(self.suite.play, attempt, folder, sidecar, live), variant)

    def _finished(self, record: Callable[[Path], None], folder: Path, ending: TrialResult) -> None:
        record(folder)
        self.endings[folder] = ending
        self.ran += 1
        if time.monotonic() - self._written > _RESULT_EVERY_S:
            self._write_result()

    def _harbor_job(self) -> "HarborJob | None":
        if isinstance(self.suite, GameSuite):
            return None
        from runner.suites.harbor.job import HarborJob  # Harbor takes a second to load.

        return HarborJob(self.plan, cast("HarborSuite", self.suite))

    def _write_plan(self, reached: Sequence[Variant]) -> None:
        if harbor := self._harbor_job():
            harbor.write(reached, self.missing_oracles(), whole=not self.skipped)
        else:
            write_games_config(self.plan, self.spec, self.suite.backend)
        self.plan.write(self.skipped)

    def _write_result(self) -> None:
        write_result(self.plan, self.endings, self.missing().keys() | self.missing_oracles())
        self._written = time.monotonic()

    def _unsettled(self, attempts: Mapping[Path, TrialPlan]) -> dict[Path, TrialPlan]:
        return {f: a for f, a in attempts.items() if f not in self.endings or not self.endings[f].stands}


async def prepare(spec: Spec, db: Path) -> Batch:
    """Check all that can be checked without a server, and write nothing."""
    problems: list[str] = []
    suite = await open_suite(spec, problems)
    failed = failed_in(db, spec.failed_in) if spec.failed_in else None
    tasks = await choose_tasks(suite.tasks, spec, failed, problems)
    keep_out_of_tasks(tasks, spec, db)
    variants = [suite.check(variant) for variant in expand(spec, suite.defaults)]
    tasks, variants = time_faults(tasks, variants, db)
    names = [task.name for task in tasks]
    for note in dict.fromkeys(note for v in variants for note in v.live.notes(v.agent, v.model, names)):
        _log.info(f"note: {note}")
    plan = make_plan(spec, suite, tasks, variants, problems)
    plan.leave_out(await refused(suite, plan.attempts.values(), problems))
    if not plan.attempts and problems:
        raise UserError("\n".join(problems))
    for problem in problems:
        _log.warning(f"problem: {problem}")
    return Batch(spec, suite, plan, db, problems, load_settings(db.expanduser().resolve()).pass_threshold)
