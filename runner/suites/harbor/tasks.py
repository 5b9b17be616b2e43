"""Finding Harbor tasks: in folders, and in datasets by name."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from harbor.models.job.config import DatasetConfig
from harbor.models.job.lock import TrialLock, build_trial_lock
from harbor.models.task.config import EnvironmentConfig, TaskOS
from harbor.models.task.task import Task as HarborTask
from harbor.models.trial.config import TrialConfig
from harbor.tasks.client import TaskClient, TaskDownloadResult

from runner.bundled import absent
from runner.planning.suite import Origin, Task
from runner.suites.harbor.compose import compose_variables, host_access
from store.records import UserError
from store.text import one_line

NEEDS = {
    "mcp_servers": "MCP servers",
    "mcp_http_headers": "headers for MCP servers",
    "skills": "skills",
    "windows": "Windows",
}
"""Harbor's names for what an agent is capable of, and ours."""
_DEEPEST = 3


def find_tasks(paths: Sequence[Path], exclude: Sequence[str], problems: list[str]) -> list[Task]:
    """A path is a task or a folder of tasks. What cannot be used is added to `problems`, unless excluded."""
    tasks = []
    for path in paths:
        folders = list(_task_folders(path, _DEEPEST))
        if not folders:
            empty = f"{path}: no task here (a task is a folder with a task.toml)"
            problems.append(empty if path.exists() else absent(path))
        for folder in folders:
            try:
                tasks.append(load_task(folder))
            except UserError as error:
                if not any(fnmatchcase(folder.name, glob) for glob in exclude):
                    problems.append(str(error))
    return tasks


def load_task(folder: Path, dataset: str | None = None) -> Task:
    try:
        task = HarborTask(folder)
        # Harbor warns of this property, but still records it as the trial's task_checksum.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            checksum = task.checksum
    except (OSError, ValueError, RuntimeError) as error:
        raise UserError(f"{folder}: Harbor cannot load this task: {one_line(str(error), 400)}") from None
    has_oracle = any(folder.glob("solution/solve.*")) or any(folder.glob("steps/*/solution/solve.*"))
    category = task.config.metadata.get("category")
    variables = frozenset([*_host_variables(task.config.model_dump()), *compose_variables(folder)])
    category, needs = category and str(category), _needs(task.config.environment)
    access = host_access(folder)
    return Task(task.name, checksum, task.task_dir, has_oracle, dataset, category, variables, access, needs)


def _needs(environment: EnvironmentConfig) -> frozenset[str]:
    wanted = {
        "mcp_servers": environment.mcp_servers,
        "mcp_http_headers": any(server.headers for server in environment.mcp_servers),
        "skills": environment.skills_dir,
        "windows": environment.os is TaskOS.WINDOWS,
    }
    return frozenset(name for name in wanted if wanted[name])


async def list_dataset(name: str, registry: str | None) -> list[Task]:
    """The tasks of NAME or NAME@VERSION, known only by their names until `download` has fetched them."""
    title, _, version = name.partition("@")
    fields = {"name": title, "version": version or None}
    if registry and "://" in registry:
        fields["registry_url"] = registry
    elif registry:
        fields["registry_path"] = str(Path(registry).expanduser().resolve())
    try:
        dataset = DatasetConfig.model_validate(fields)
        configs = await dataset.get_task_configs()
    except Exception as error:  # HTTP and each registry client have errors of their own.
        raise UserError(f"dataset {name}: {one_line(str(error) or repr(error), 400)}") from None
    return [
        Task(id.get_name(), repr(id), Path(name, id.get_name()), origin=Origin(dataset, config))
        for config in configs
        for id in [config.get_task_id()]
    ]


async def download(tasks: Sequence[Task], problems: list[str]) -> list[Task]:
    """The tasks, with those of datasets loaded from Harbor's own cache."""
    loaded = [task for task in tasks if not task.origin]
    origins = [task.origin for task in tasks if task.origin]
    try:
        fetched = await TaskClient().download_tasks([origin.task.get_task_id() for origin in origins])
    except Exception as error:  # So do Git and the package client.
        problems.append(f"The tasks could not be downloaded: {one_line(str(error) or repr(error), 400)}")
        return loaded
    for origin, result in zip(origins, fetched.results, strict=True):
        try:
            task = load_task(result.path, origin.task.source)
            loaded.append(replace(task, origin=replace(origin, download=result)))
        except UserError as error:
            problems.append(str(error))
    return loaded


def trial_lock(config: TrialConfig, task: Task) -> TrialLock:
    here = TaskDownloadResult(path=task.path, download_time_sec=0, cached=True)
    return build_trial_lock(
        trial_config=config, task_download_result=(task.origin and task.origin.download) or here
    )


def _host_variables(config: object, name: str = "") -> Iterator[str]:
    """The names in `${NAME}`, in every table of variables or headers."""
    if isinstance(config, list):
        for item in config:
            yield from _host_variables(item)
    elif isinstance(config, dict):
        for key, value in config.items():
            if name in ("env", "headers"):
                yield from re.findall(r"\$\{([^}:$]+)", str(value))
            else:
                yield from _host_variables(value, key)


def _task_folders(path: Path, depth: int) -> Iterator[Path]:
    if (path / "task.toml").exists() or (path / "instruction.md").exists():
        yield path
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _task_folders(child, depth - 1)
