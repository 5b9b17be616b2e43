"""From the TASKS on the command line to a suite, and the tasks of it that the filters let through."""

import logging
import os
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from platformdirs import user_cache_path

from runner.importing import open_store
from runner.planning.spec import Spec
from runner.planning.suite import VERSIONS, Suite, Task
from runner.suites.alfworld.suite import game_suite
from store.queries.batches import failed_tasks
from store.queries.names import find_job
from store.records import UserError
from store.text import one_line

_log = logging.getLogger(__name__)

HARNESS = "harness"
"""The word that names the harness benchmark's tasks."""


async def open_suite(spec: Spec, problems: list[str]) -> Suite:
    if not spec.tasks and not spec.datasets:
        raise UserError("Name some tasks: a folder, `harness`, or a dataset with -d.")
    return game_suite(spec, problems) or await _harbor_suite(spec, problems)


async def _harbor_suite(spec: Spec, problems: list[str]) -> Suite:
    from runner.sandbox.backends import choose_backend
    from runner.suites.harbor.suite import HarborSuite
    from runner.suites.harbor.tasks import find_tasks, list_dataset

    paths = [Path(word).expanduser() for word in spec.tasks]
    benchmark = HARNESS in spec.tasks and not Path(HARNESS).is_dir()
    if benchmark:
        paths[spec.tasks.index(HARNESS)] = _harness_tasks(spec)
    tasks = find_tasks(paths, spec.exclude, problems)
    for name in spec.datasets:
        try:
            tasks += await list_dataset(name, spec.registry)
        except UserError as error:
            problems.append(str(error))
    if not tasks:
        raise UserError("\n".join(problems) or "There is no task to run.")
    defaults = {"agent": "one-reply" if benchmark else "stepgrid"}
    return HarborSuite(tasks, choose_backend(spec.backend), spec, defaults)


def _harness_tasks(spec: Spec) -> Path:
    """Write the benchmark's tasks, and make its three harnesses an axis unless the user named some."""
    from runner.harness.prompts import HARNESSES
    from runner.harness.tasks import build_tasks

    agents = spec.matrix.get("agent") or [spec.settings.get("agent", "one-reply")]
    if "one-reply" in agents and not spec.names_a_harness:
        spec.matrix["harness"] = list(HARNESSES)
    return build_tasks(user_cache_path("stepgrid") / VERSIONS["stepgrid"] / HARNESS)[0].parent


def keep_out_of_tasks(tasks: Sequence[Task], spec: Spec, db: Path) -> None:
    """A task's version is a hash of its whole folder, so no job there could be resumed, checked or forked."""
    folders = {task.path.resolve() for task in tasks}
    for flag, place in ("-o", spec.jobs_dir), ("--db", db):
        path = place.expanduser().resolve()
        for folder in folders.intersection([path, *path.parents]):
            raise UserError(
                f"{place} would lie inside the task {folder}, and so change its version. "
                f"Run from another folder, or name a place outside it with {flag}."
            )


def failed_in(db: Path, job: str) -> set[str]:
    store = open_store(db)
    if not (names := failed_tasks(store, find_job(store, job))):
        raise UserError(f"No task failed in {job}, so there is nothing to run.")
    return names


def _distinct(tasks: Sequence[Task], problems: list[str]) -> list[Task]:
    by_name: dict[str, Task] = {}
    for task in tasks:
        if (first := by_name.setdefault(task.name, task)).checksum != task.checksum:
            problems.append(f"{task.path}: its name, {task.name}, is taken by {first.path}")
    return [by_name[name] for name in sorted(by_name)]


async def choose_tasks(
    tasks: Sequence[Task], spec: Spec, failed: set[str] | None, problems: list[str]
) -> list[Task]:
    """Of a dataset, only the chosen tasks are downloaded."""
    chosen = every = _distinct(tasks, problems)
    idle = [glob for glob in (*spec.include, *spec.exclude) if not any(map(_matcher([glob]), chosen))]
    problems += [f"-i {glob} matches no task" for glob in spec.include if glob in idle]
    # One list of exclusions may serve several datasets, so this is no failure.
    for glob in (glob for glob in spec.exclude if glob in idle):
        _log.info(f"note: -x {glob} matches no task.")
    included, excluded = _matcher(spec.include or ["*"]), _matcher(spec.exclude)
    chosen = [task for task in chosen if included(task) and not excluded(task)]
    if not chosen:
        raise UserError(f"The filters leave none of the {len(every)} tasks, such as {every[0].name}.")
    if failed is not None and not (chosen := _among(failed, chosen)):
        raise UserError(f"None of these tasks failed in {spec.failed_in}, so there is nothing to run.")
    chosen = chosen[: spec.n_tasks]
    if any(task.origin for task in chosen):
        from runner.suites.harbor.tasks import download

        chosen = _distinct(await download(chosen, problems), problems)
    return _allowed(chosen, spec, problems)


def _allowed(tasks: Sequence[Task], spec: Spec, problems: list[str]) -> list[Task]:
    """A task is a stranger's code. It gets none of the user's variables or files without leave."""
    withheld = os.environ.keys() - spec.allow_env
    allowed = [task for task in tasks if not task.host_variables & withheld]
    for name in sorted({name for task in tasks for name in task.host_variables & withheld}):
        asking = one_line(", ".join(task.name for task in tasks if name in task.host_variables))
        problems.append(f"{asking}: left out for asking to read your {name}. --allow-env {name} permits it.")
    if not spec.controls.allow_host_access:
        problems += [
            f"{task.name}: left out, as its Compose file reaches outside ({one_line(task.host_access)}). "
            "--allow-host-access permits it."
            for task in allowed
            if task.host_access
        ]
        allowed = [task for task in allowed if not task.host_access]
    if not allowed:
        raise UserError("\n".join(problems))
    return allowed


def _among(names: set[str], tasks: Sequence[Task]) -> list[Task]:
    """A task that is not yet downloaded may lack the first part of a name such as org/task."""
    endings = {name.split("/")[-1] for name in names}
    return [task for task in tasks if task.name in names or (task.origin and task.name in endings)]


def _matcher(globs: Sequence[str]) -> Callable[[Task], bool]:
    """A name such as org/task also matches by its last part, which is all that some registries give."""
    endings = [end for glob in globs if (end := glob.split("/")[-1]).strip("*")]

    def matches(task: Task) -> bool:
        wanted = [*globs, *endings] if task.origin and "/" not in task.name else globs
        return any(
            fnmatchcase(name, glob) for glob in wanted for name in (task.name, task.name.split("/")[-1])
        )

    return matches
