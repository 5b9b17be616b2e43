"""An experiment from start to end."""

import logging
from collections import Counter
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from rules.analysis.formats import counted
from runner.batch.progress import Display
from runner.batch.task_selection import choose_tasks, keep_out_of_tasks, open_suite
from runner.branching.branches import open_branches
from runner.branching.paired_task import TaskExperiment
from runner.concurrency import for_each
from runner.experiment import wording
from runner.experiment.design import DECISIONS, Design
from runner.files import write_json
from runner.planning.configuration import experiment_job
from runner.planning.job import JobFolder, slug
from runner.planning.spec import Spec
from runner.planning.suite import Suite, Task, TrialPlan, refused
from runner.planning.variants import Variant, expand
from store.records import UserError

_log = logging.getLogger(__name__)

DESCRIPTION = "experiment.json"
_LENGTHS = (10, 25)
_AGENTS = ("stepgrid", "react", "careful", "credulous")


class PairedResult(NamedTuple):
    pairs: int
    missing: int
    excluded: Counter[str]
    """The tasks that take no part, by cause."""
    turns_taken: int


@dataclass(slots=True)
class PairedRun:
    spec: Spec
    suite: Suite
    tasks: list[Task]
    variant: Variant
    design: Design
    job: JobFolder
    problems: list[str]

    async def run(self, db: Path, show: Display = nullcontext) -> PairedResult:
        async with open_branches(
            self.spec, self.suite, [self.variant], self.job, db, self.problems
        ) as branches:
            write_json(self.job.path / DESCRIPTION, self._described())
            most = counted(len(self.tasks) * self.design.pairs_a_task, "pair")
            _log.info(f"{self.job.path}: {counted(len(self.tasks), 'task')}, at most {most}")
            # Every run has the same seed, so that two branches differ by the operation and not by chance.
            variant = branches.variants[self.variant.name].seeded(self.job.seed, 1)
            parts = [TaskExperiment(TrialPlan(task, variant), self.design, branches) for task in self.tasks]
            branches.progress.total = len(parts) * self.design.runs_a_task
            with show(branches.progress):
                # Few tasks are open at once, so the branches of one prefix find it in the server's cache.
                await for_each(parts, lambda part: part.run(self._described()), self.spec.concurrency)
        excluded = Counter(part.excluded for part in parts if part.excluded)
        pairs = sum(part.pairs for part in parts)
        missing = (len(parts) - excluded.total()) * self.design.pairs_a_task - pairs
        return PairedResult(pairs, missing, excluded, branches.turns_taken)

    def estimates(self) -> list[tuple[int, ...]]:
        """The calls depend on how long the runs turn out, so there is a row for each of several lengths."""
        longest = self.variant.options["max_rounds"]
        lengths = sorted({longest, *(length for length in _LENGTHS if length < longest)})
        return [(n, *(len(self.tasks) * calls for calls in self.design.model_calls(n))) for n in lengths]

    def _described(self) -> dict[str, Any]:
        facts = {"tasks": len(self.tasks), "wording": wording.VERSION, "decisions": DECISIONS}
        return asdict(self.design) | facts


async def prepare(spec: Spec, design: Design, db: Path) -> PairedRun:
    """Check all that can be checked without a server, and write nothing."""
    problems: list[str] = []
    if not spec.tasks:
        raise UserError("Name a folder of ALFWorld games or of Harbor tasks.")
    suite = await open_suite(spec, problems)
    agent = spec.settings.get("agent", suite.defaults["agent"])
    if agent not in _AGENTS:
        raise UserError(
            f"{agent} cannot take part in an experiment. On Harbor tasks use stepgrid; "
            "on games react, careful or credulous."
        )
    tasks = await choose_tasks(suite.tasks, spec, None, problems)
    keep_out_of_tasks(tasks, spec, db)
    [variant] = map(suite.check, expand(spec, suite.defaults | {"temperature": 0}))
    job = experiment_job(
        spec, suite, tasks, [variant], f"paired-{slug(variant.name.split('/')[-1], 32)}", {}, asdict(design)
    )
    if (job.path / DESCRIPTION).exists():
        try:
            design = TypeAdapter(Design).validate_json((job.path / DESCRIPTION).read_bytes()).widened(design)
        except ValueError:
            raise UserError(f"{job.path / DESCRIPTION} is damaged. Delete it to go on.") from None
    left_out = await refused(suite, (TrialPlan(task, variant) for task in tasks), problems)
    if not (tasks := [task for task in tasks if (task.name, variant.name) not in left_out]):
        raise UserError("\n".join(problems))
    for problem in problems:
        _log.warning(f"problem: {problem}")
    return PairedRun(spec, suite, tasks, variant, design, job, problems)
