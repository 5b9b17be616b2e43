"""Finding Harbor tasks: in folders, and in datasets by name."""

import re
import warnings
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from harbor.models.job.config import DatasetConfig
from harbor.models.task.task import Task as HarborTask

from runner.batch.suite import Task
from runner.bundled import absent
from store.records import UserError
from store.text import one_line

_DEEPEST = 3
_INTERPOLATED = re.compile(r"\$\{?(\w+)")
# A name with no value: `- NAME`, `NAME:` or `[NAME]`.
_PASSED_THROUGH = re.compile(r"""(?:^|[-\[,]) *["']?([A-Z]\w*)["']?:? *(?=[],#]|$)""", re.MULTILINE)


def find_tasks(
    paths: Sequence[Path], exclude: Sequence[str], problems: list[str], dataset: str | None = None
) -> list[Task]:
    """A path is a task or a folder of tasks. What cannot be used is added to `problems`, unless excluded."""
    tasks = []
    for path in paths:
        folders = list(_task_folders(path, _DEEPEST))
        if not folders:
            empty = f"{path}: no task here (a task is a folder with a task.toml)"
            problems.append(empty if path.exists() else absent(path))
        for folder in folders:
            try:
                tasks.append(load_task(folder, dataset))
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
    variables = frozenset([*_host_variables(task.config.model_dump()), *_compose_variables(folder)])
    return Task(
        task.name, checksum, task.task_dir, has_oracle, dataset, category and str(category), variables
    )


async def download_dataset(name: str, registry: str | None) -> list[Path]:
    """The folders of NAME or NAME@VERSION, in Harbor's own cache."""
    from harbor.tasks.client import TaskClient

    title, _, version = name.partition("@")
    where = {"registry_url" if "://" in registry else "registry_path": registry} if registry else {}
    try:
        dataset = DatasetConfig.model_validate({"name": title, "version": version or None, **where})
        wanted = [config.get_task_id() for config in await dataset.get_task_configs()]
        return [result.path for result in (await TaskClient().download_tasks(wanted)).results]
    except Exception as error:  # Git, HTTP and each registry client have errors of their own.
        raise UserError(f"dataset {name}: {one_line(str(error) or repr(error), 400)}") from None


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


def _compose_variables(folder: Path) -> Iterator[str]:
    """Harbor runs Compose with all of the user's variables, so a task's Compose file can ask for them too."""
    for file in folder.rglob("docker-compose*.y*ml"):
        text = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        yield from _INTERPOLATED.findall(text.replace("$$", ""))
        yield from _PASSED_THROUGH.findall(text)


def _task_folders(path: Path, depth: int) -> Iterator[Path]:
    if (path / "task.toml").exists() or (path / "instruction.md").exists():
        yield path
    elif depth and path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _task_folders(child, depth - 1)
