"""The task and the back end of a trial that may be a stranger's."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from runner.planning.suite import Task
from runner.sandbox.backends import BUBBLEWRAP, SANDBOX_VARIABLE, Backend, choose_backend
from runner.suites.harbor.tasks import find_tasks, load_task
from store.db.database import Store
from store.queries.replays import backends_of
from store.records import Trial, UserError
from store.text import one_line

_log = logging.getLogger(__name__)

_OWN_NETWORK = re.compile(rb"\b(?:networks|network_mode|include|extends)[\"']?\s*:")


class TaskFinder:
    def __init__(self, folders: Sequence[str]) -> None:
        problems: list[str] = []
        found = find_tasks([Path(folder).expanduser() for folder in folders], [], problems)
        if folders and not found:
            raise UserError("\n".join(problems))
        for problem in problems:
            _log.warning(f"problem: {problem}")
        self._named: dict[str, list[Task]] = defaultdict(list)
        for task in found:
            self._named[_last_part(task.name)].append(task)
        self._at: dict[str, Task] = {}

    def task_of(self, trial: Trial) -> Task:
        """Among those that the user named; without any, where our own run found it."""
        if self._named:
            if not (tasks := self._named.get(_last_part(trial.task or ""))):
                raise UserError(f"no task named {one_line(str(trial.task))} is under --tasks")
            return max(tasks, key=lambda t: (t.checksum == trial.task_checksum, t.name == trial.task))
        path = trial.setup.get("task_path")
        if not isinstance(path, str) or not Path(path[:1000], "task.toml").is_file():
            raise UserError("its task is not known here; say where the tasks are with --tasks")
        if path not in self._at:
            self._at[path] = load_task(Path(path))
        if _last_part(self._at[path].name) != _last_part(trial.task or ""):
            raise UserError(f"{one_line(path)} holds another task; say where the tasks are with --tasks")
        return self._at[path]


def backend_for(store: Store, trial_ids: Sequence[int], requested: str | None) -> Backend:
    """A record may choose bubblewrap, and no back end that loads code or costs money."""
    chosen = requested or os.environ.get(SANDBOX_VARIABLE)
    if not chosen and backends_of(store, trial_ids) == {BUBBLEWRAP.name}:
        chosen = BUBBLEWRAP.name
    return choose_backend(chosen)


def network_leak(task: Task) -> bool:
    """Harbor's firewall leaves alone a service that chooses its own network."""
    files = (task.path / "environment").glob("docker-compose.y*ml")
    return any(_OWN_NETWORK.search(file.read_bytes()) for file in files)


def _last_part(name: str) -> str:
    return name.rpartition("/")[2]
