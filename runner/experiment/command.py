"""An experiment from start to end."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from rules.analysis.wording import counted
from runner.atomic import write_json
from runner.batch.job import JobFolder, slug
from runner.batch.servers import Servers
from runner.batch.spec import Spec
from runner.batch.suite import Attempt, Suite, Task
from runner.batch.task_selection import choose_tasks, keep_out_of_tasks, open_suite
from runner.batch.variants import Variant, expand
from runner.cli.options import Format
from runner.cli.output import print_rows, say
from runner.concurrency import for_each
from runner.experiment import wording
from runner.experiment.branches import Branches, open_branches
from runner.experiment.design import DECISIONS, Design
from runner.experiment.estimate import estimate
from runner.experiment.jobs import experiment_job, print_pairs
from runner.experiment.paired import NO_FACTUAL, TaskExperiment
from runner.suites.harbor.refusals import refused
from store.records import UserError

DESCRIPTION = "experiment.json"
_LENGTHS = (10, 25)
_AGENTS = ("stepgrid", "react", "careful", "credulous")


@dataclass(slots=True)
class Experiment:
    spec: Spec
    suite: Suite
    tasks: list[Task]
    variant: Variant
    design: Design
    job: JobFolder
    problems: list[str]

    async def run(self, db: Path, format: Format) -> bool:
        """True where no pair is missing."""
        async with open_branches(
            self.spec, self.suite, [self.variant], self.job, db, self.problems
        ) as branches:
            write_json(self.job.path / DESCRIPTION, self._described())
            most = counted(len(self.tasks) * self.design.pairs_a_task, "pair")
            say(f"{self.job.path}: {counted(len(self.tasks), 'task')}, at most {most}")
            # Every run has the same seed, so that two branches differ by the operation and not by chance.
            variant = branches.variants[self.variant.name].seeded(self.job.seed, 1)
            parts = [TaskExperiment(Attempt(task, variant), self.design, branches) for task in self.tasks]
            branches.progress.total = len(parts) * self.design.runs_a_task
            with branches.progress.shown():
                # Few tasks are open at once, so the branches of one prefix find it in the server's cache.
                await for_each(parts, lambda part: part.run(self._described()), self.spec.concurrency)
        if any(part.pairs for part in parts):
            print_pairs(db, self.job, format)
        return self._account(parts, branches)

    def print_estimate(self, format: Format) -> None:
        """The calls depend on how long the runs turn out, so several lengths are shown."""
        count, design, longest = len(self.tasks), self.design, self.variant.options["max_rounds"]
        say(f"Dry run of {self.job.path}")
        pairs, runs = counted(count * design.pairs_a_task, "pair"), count * design.runs_a_task
        say(f"{counted(count, 'task')}: at most {pairs}, in {runs} runs")
        for command in Servers([self.variant], self.spec).commands():
            say(f"Server: {command}")
        if done := sum(1 for _ in self.job.path.glob("*/result.json")):
            say(f"Runs there already: {done}. The estimate is for the whole experiment.")
        lengths = sorted({longest, *(length for length in _LENGTHS if length < longest)})
        rows = [(length, *(count * calls for calls in estimate(design, length))) for length in lengths]
        print_rows(("turns_a_run", "model_calls", "without_shared_prefixes"), rows, format)

    def _described(self) -> dict[str, Any]:
        facts = {"tasks": len(self.tasks), "wording": wording.VERSION, "decisions": DECISIONS}
        return asdict(self.design) | facts

    def _account(self, parts: list[TaskExperiment], branches: Branches) -> bool:
        pairs = sum(part.pairs for part in parts)
        excluded = Counter(part.excluded for part in parts if part.excluded)
        missing = (len(parts) - excluded.total()) * self.design.pairs_a_task - pairs
        taken = "Model calls" if self.variant.endpoint else "Turns of the rule-based agent"
        say(f"Pairs: {pairs}. {taken} in this command: {branches.turns_taken}.")
        if missing or excluded[NO_FACTUAL]:
            say(
                f"Pairs missing: {missing}. Factual runs missing: {excluded[NO_FACTUAL]}. "
                "The same command runs them again, and only them."
            )
        elif not pairs:
            raise UserError(f"Every task is excluded: {'; '.join(excluded)}. `runner fork` takes any step.")
        return not (missing or excluded[NO_FACTUAL] or self.problems)


async def prepare(spec: Spec, design: Design, db: Path) -> Experiment:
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
    left_out = await refused(suite, (Attempt(task, variant) for task in tasks), problems)
    if not (tasks := [task for task in tasks if (task.name, variant.name) not in left_out]):
        raise UserError("\n".join(problems))
    for problem in problems:
        say(f"problem: {problem}")
    return Experiment(spec, suite, tasks, variant, design, job, problems)
