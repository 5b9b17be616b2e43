"""Which trials a batch consists of, and which job they belong to."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from runner.agent.scripted import load_script
from runner.files import write_json
from runner.planning.configuration import PACKAGE_VERSIONS, fixed_facts, job_name, task_versions
from runner.planning.job import JobFolder, digest, slug
from runner.planning.spec import Spec
from runner.planning.suite import Suite, Task, TrialPlan
from runner.planning.variants import Variant
from store.records import Role, UserError
from store.sidecar import PLAN_FILE

MOST_TRIALS = 200_000
ORACLE_CHECK = Variant("oracle", "oracle")

type _Scripts = dict[str, dict[Path, str]]
"""For each task, its scripts and their hashes."""


@dataclass(slots=True)
class BatchPlan:
    job: JobFolder
    variants: list[Variant]
    oracles: dict[Path, TrialPlan]
    attempts: dict[Path, TrialPlan]
    """Each by its folder. Every task has its first attempt before any has a second."""
    shard: str
    sizes: Counter[str]
    """Each variant's attempts, over all the shards."""
    refused: list[TrialPlan] = field(default_factory=list)

    def leave_out(self, pairs: Collection[tuple[str, str]]) -> None:
        """Drop these tasks from these variants, and the check of a task that no variant is left to run."""
        attempts = self.attempts.items()
        self.refused = [a for _, a in attempts if (a.task.name, a.variant.name) in pairs]
        self.attempts = {f: a for f, a in attempts if (a.task.name, a.variant.name) not in pairs}
        left = {attempt.task.name for attempt in self.attempts.values()}
        self.oracles = {f: a for f, a in self.oracles.items() if a.task.name in left}

    def write(self, skipped_tasks: Collection[str]) -> None:
        """So that a job which stops early, or lacks a shard, is not taken for a whole one."""
        skipped = Counter(a.variant.name for a in self.attempts.values() if a.task.name in skipped_tasks)
        skipped.update(attempt.variant.name for attempt in self.refused)
        variants = [
            {"name": v.name, "agent": v.agent, "model": v.model}
            | {"trials": self.sizes[v.name], "skipped": skipped[v.name]}
            for v in self.variants
        ]
        write_json(self.job.path / PLAN_FILE, {"shard": self.shard, "variants": variants})


def make_plan(
    spec: Spec, suite: Suite, tasks: Sequence[Task], variants: list[Variant], problems: list[str]
) -> BatchPlan:
    if len(tasks) * len(variants) * spec.attempts > MOST_TRIALS:
        raise UserError(f"That is more than {MOST_TRIALS:,} trials. Split the batch.")
    scripted = any(variant.agent == "scripted" for variant in variants)
    scripts = {task.name: _scripts(task, spec.scripts, problems) for task in tasks} if scripted else {}
    index, count = _shard(spec.shard)
    first_round = (attempt for task in tasks for attempt in _attempts(task, variants, 1, scripts))
    sizes = Counter([attempt.variant.name for attempt in first_round] * spec.attempts)
    plan = BatchPlan(_job(spec, suite, tasks, variants, scripts), variants, {}, {}, f"{index}/{count}", sizes)
    checks = spec.oracle and any(variant.agent != "oracle" for variant in variants)
    unchecked = {task.name for task in tasks if checks and task.has_oracle}
    rounds = ((number, task) for number in range(1, spec.attempts + 1) for task in tasks)
    # A task's variants stay on one machine, so that no comparison is also one of machines.
    for number, task in (pair for n, pair in enumerate(rounds) if n % count == index - 1):
        attempts = list(_attempts(task, variants, number, scripts))
        for attempt in attempts:
            label = attempt.script.stem if attempt.script else attempt.variant.name
            plan.attempts[plan.job.trial(task.name, label, number, attempt.variant.name)] = attempt
        # Each shard checks its tasks, as a machine can be at fault. The number keeps their names apart.
        if attempts and task.name in unchecked:
            unchecked.remove(task.name)
            folder = plan.job.trial(task.name, "oracle", number)
            plan.oracles[folder] = TrialPlan(task, ORACLE_CHECK, role=Role.ORACLE)
    return plan


def _attempts(task: Task, variants: Sequence[Variant], number: int, scripts: _Scripts) -> Iterator[TrialPlan]:
    for variant in variants:
        if variant.agent == "scripted":
            yield from (TrialPlan(task, variant, number, script=script) for script in scripts[task.name])
        else:
            yield TrialPlan(task, variant, number)


def _scripts(task: Task, root: Path | None, problems: list[str]) -> dict[Path, str]:
    folder = (root or task.path.parent.with_name("scripts")).resolve() / task.path.name
    files, usable = sorted(folder.glob("*.json")), {}
    if not files:
        problems.append(f"{task.name}: no script in {folder}")
    for file in files:
        try:
            usable[file] = digest(load_script(file).model_dump())[:12]
        except UserError as error:
            problems.append(str(error))
    return usable


def _shard(text: str | None) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text or "1/1")
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise UserError("--shard takes i/n, where i is from 1 to n, such as 2/4.")
    return int(found[1]), int(found[2])


def _job(
    spec: Spec, suite: Suite, tasks: Sequence[Task], variants: list[Variant], scripts: _Scripts
) -> JobFolder:
    fixed = fixed_facts(spec, suite, variants)
    contents = task_versions(tasks) | {
        f"script {name}/{file.name}": hashed for name in scripts for file, hashed in scripts[name].items()
    }
    title = variants[0].name.split("/")[-1] if len(variants) == 1 else f"{len(variants)}-variants"
    name = job_name(spec, slug(title, 32), fixed, contents)
    growing = contents | PACKAGE_VERSIONS
    if spec.shard is None:
        return JobFolder.at(spec.jobs_dir / name, fixed, growing)
    # Shards cannot talk to each other, so their one id follows from what they have in common.
    index, count = _shard(spec.shard)
    fixed["tasks"] = digest([task.name for task in tasks])[:12]
    job_id = UUID(digest([name, fixed, contents, count])[:32], version=4)
    return JobFolder.at(spec.jobs_dir / f"shard-{index}-of-{count}" / name, fixed, growing, str(job_id))
