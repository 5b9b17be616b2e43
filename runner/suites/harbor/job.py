"""A batch as a job of Harbor's: the config and lock that `harbor view` and `harbor job resume` read.

Harbor plans every task with every agent, and takes a finished trial only if its config is in that plan. Our
attempts differ in their seeds, and a reference solution runs only once, so each is listed as an agent.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from glob import escape
from pathlib import Path
from typing import Any

from harbor.models.job.config import DatasetConfig, JobConfig
from harbor.models.job.lock import JobLock, TrialLock, build_job_lock
from harbor.models.trial.config import AgentConfig, TrialConfig

from runner.files import write_json
from runner.planning.plan import ORACLE_CHECK, BatchPlan
from runner.planning.suite import Task, TrialPlan
from runner.planning.variants import Variant
from runner.suites.harbor.suite import HarborSuite
from runner.suites.harbor.tasks import trial_lock
from store.records import Role
from store.sidecar import SIDECAR

_CONFIG, _LOCK, _RESULT = "config.json", "lock.json", "result.json"
_ONLY_OURS = {"resume_this_job_with_runner_batch": True}
"""No agent has this option, so Harbor stops, and names it, where it would run other trials than ours."""
_OF_ONE_TRIAL = {"task", "agent", "trial_name", "trials_dir", "job_id", "source_trial", "schema_version"}


@dataclass(frozen=True, slots=True)
class HarborJob:
    plan: BatchPlan
    suite: HarborSuite

    def write(self, reached: Sequence[Variant], unchecked: Collection[Path], *, whole: bool) -> None:
        """`reached` are variants as their servers filled them in, and `unchecked` the checks still to run."""
        plan, job, suite = self.plan, self.plan.job, self.suite
        variants = {variant.name: variant for variant in (*plan.variants, *reached)}
        trials = {
            folder: replace(attempt, variant=variants[attempt.variant.name].seeded(job.seed, attempt.number))
            for folder, attempt in plan.attempts.items()
        }
        finished = all((folder / _RESULT).exists() for folder in trials) and (job.path / _LOCK).exists()
        if not trials or (finished and not reached and not unchecked and whole):
            return
        oracles = {f: attempt for f, attempt in plan.oracles.items() if f in unchecked or f.exists()}
        tasks = list(dict.fromkeys(attempt.task for attempt in trials.values()))
        # In the order by which `adopt` finds a variant again.
        rounds = {(attempt.number, attempt.variant.name): attempt for attempt in trials.values()}
        agents = [suite.agent_config(rounds[key]) for key in sorted(rounds)]
        # Harbor knows no scripts, routers or faults, starts no server, and leaves no task out.
        ours = suite.spec.serve or any(v.agent == "scripted" or v.live.essence() for v in plan.variants)
        if resumable := whole and not ours and len(trials) == len(tasks) * len(rounds):
            checks = [TrialPlan(task, ORACLE_CHECK, role=Role.ORACLE) for task in tasks] if oracles else []
        else:
            agents, checks = list(map(_refused, agents)), list(oracles.values())
        config = self._config(tasks, [*agents, *map(suite.agent_config, checks[:1])])
        written = config.model_dump(mode="json")
        if resumable and _read(job.path / _CONFIG) != written:
            self._renew(oracles | trials)
        lock = _lock(config, suite, [*trials.values(), *checks])
        write_json(job.path / _LOCK, lock.model_dump(mode="json", exclude_none=True))
        write_json(job.path / _CONFIG, written)

    def _config(self, tasks: Sequence[Task], agents: list[AgentConfig]) -> JobConfig:
        folder, suite, first = self.plan.job.path, self.suite, agents[: len(self.plan.variants)]
        repeats = len(agents) // len(first)
        alike = agents == first * repeats
        shared = suite.trial_config(TrialPlan(tasks[0], ORACLE_CHECK), folder / "trial")
        return JobConfig(
            job_name=folder.name,
            jobs_dir=folder.parent,
            n_attempts=repeats if alike else 1,
            n_concurrent_trials=suite.spec.concurrency,
            agents=first if alike else agents,
            datasets=list(_datasets(tasks)),
            tasks=[suite.task_config(task) for task in tasks if not task.origin],
            **{name: value for name, value in shared if name not in _OF_ONE_TRIAL},
        )

    def _renew(self, trials: Mapping[Path, TrialPlan]) -> None:
        """A server or a task can move between runs. result.json keeps the config that a trial ran with."""
        for folder, attempt in trials.items():
            if old := _read(folder / _CONFIG):
                new = self.suite.trial_config(attempt, folder, self.plan.job.id).model_dump(mode="json")
                if new != old:
                    write_json(folder / _CONFIG, new)

    def adopt(self) -> dict[Path, TrialPlan]:
        """Give each trial that `harbor job resume` ran, under a name of its choosing, its place in the plan.

        Returns those that lack our own record of their variant.
        """
        plan, suite = self.plan, self.suite
        planned = plan.oracles | plan.attempts
        others = sorted({file.parent for file in plan.job.path.glob(f"*/{_RESULT}")} - planned.keys())
        if not others:
            return {}
        agents = _read(plan.job.path / _CONFIG).get("agents", [])
        names = sorted(variant.name for variant in plan.variants)
        free = defaultdict(list)
        for folder, attempt in planned.items():
            if not (folder / _RESULT).exists():
                task = suite.task_config(attempt.task).get_task_id()
                free[task, attempt.role, attempt.variant.name].append(folder)
        moved: dict[Path, Path] = {}
        for folder in others:
            with suppress(OSError, ValueError, KeyError):
                config = TrialConfig.model_validate_json((folder / _CONFIG).read_bytes())
                if ours := _read(folder / SIDECAR):
                    role, name, number = Role(ours["role"]), ours["variant"], ours["setup"]["attempt"]
                elif config.agent.name == ORACLE_CHECK.agent and plan.oracles and "oracle" not in names:
                    role, name, number = Role.ORACLE, ORACLE_CHECK.name, 1
                else:
                    earlier, index = divmod(agents.index(config.agent.model_dump(mode="json")), len(names))
                    role, name, number = Role.ATTEMPT, names[index], earlier + 1
                if places := free[config.task.get_task_id(), role, name]:
                    places.remove(place := min(places, key=lambda place: planned[place].number != number))
                    moved[place] = folder
        plan.oracles = {moved.get(folder, folder): attempt for folder, attempt in plan.oracles.items()}
        plan.attempts = {moved.get(folder, folder): attempt for folder, attempt in plan.attempts.items()}
        return {new: planned[old] for old, new in moved.items() if not (new / SIDECAR).exists()}


def _refused(agent: AgentConfig) -> AgentConfig:
    return agent.model_copy(update={"kwargs": agent.kwargs | _ONLY_OURS})


def _datasets(tasks: Sequence[Task]) -> Iterator[DatasetConfig]:
    """Each with the very tasks that were chosen from it."""
    chosen = defaultdict(list)
    for origin in filter(None, (task.origin for task in tasks)):
        chosen[origin.dataset.model_dump_json()].append(escape(origin.task.get_task_id().get_name()))
    for dataset, names in chosen.items():
        yield DatasetConfig.model_validate_json(dataset).model_copy(update={"task_names": names})


def _lock(config: JobConfig, suite: HarborSuite, attempts: Sequence[TrialPlan]) -> JobLock:
    """Harbor's own function would hash each task's files again for every trial."""
    lock = build_job_lock(config=config, trial_configs=[], task_download_results={})
    of_task: dict[Task, TrialLock] = {}
    for attempt in attempts:
        if (task := attempt.task) not in of_task:
            of_task[task] = trial_lock(suite.trial_config(attempt, config.jobs_dir / "trial"), task)
        lock.trials.append(of_task[task].model_copy(update={"agent": suite.agent_config(attempt)}))
    return lock


def _read(path: Path) -> Mapping[str, Any]:
    """Empty where the file is missing or damaged."""
    with suppress(OSError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}
