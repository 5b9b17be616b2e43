"""What a batch needs from a kind of task. Harbor's tasks are one kind, ALFWorld's games another."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from runner.experiment.intervention import Intervention
from runner.planning.spec import Settings
from runner.planning.variants import Variant
from store.records import Role
from store.sidecar import Sidecar

if TYPE_CHECKING:
    from harbor.models.job.config import DatasetConfig
    from harbor.models.trial.config import TaskConfig
    from harbor.tasks.client import TaskDownloadResult

VERSIONS = {name: version(name) for name in ("stepgrid", "harbor")}


@dataclass(frozen=True, slots=True)
class Origin:
    """How Harbor refers to a task of a dataset."""

    dataset: "DatasetConfig"
    task: "TaskConfig"
    download: "TaskDownloadResult | None" = None


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    checksum: str
    path: Path
    has_oracle: bool = False
    dataset: str | None = None
    category: str | None = None
    host_variables: frozenset[str] = frozenset()
    """What the task would copy from the user's environment into its sandbox."""
    host_access: str | None = None
    """An entry of its Compose file that opens the user's machine to it."""
    needs: frozenset[str] = frozenset()
    """The capabilities, in Harbor's names, that an agent must have for it."""
    origin: Origin | None = field(default=None, compare=False)
    """Its entry in a registry's dataset."""


@dataclass(frozen=True, slots=True)
class TrialPlan:
    task: Task
    variant: Variant
    number: int = 1
    role: Role = Role.ATTEMPT
    script: Path | None = None

    def sidecar(self, job_id: str, backend: str) -> Sidecar:
        setup = self.variant.setup() | {
            **self.variant.live.setup(self.task.name),
            "attempt": self.number,
            "script": self.script and str(self.script),
            "task_path": str(self.task.path),
            "category": self.task.category,
            "versions": VERSIONS,
        }
        window = self.variant.endpoint.context_window if self.variant.endpoint else None
        return Sidecar(job_id, self.variant.name, self.role, backend, window, setup=setup)


class Suite(Protocol):
    tasks: list[Task]
    defaults: Settings
    """The settings that hold unless the user gives others. `agent` is one."""

    @property
    def backend(self) -> str: ...

    def check(self, variant: Variant) -> Variant:
        """The variant with every default filled in. Raises UserError where it cannot run."""

    async def refusal(self, attempt: TrialPlan) -> str | None:
        """Why this back end or agent is sure not to run the task."""

    async def play(
        self, attempt: TrialPlan, folder: Path, sidecar: Sidecar, intervention: Intervention | None = None
    ) -> None:
        """Leave a trial in the new folder, with the sidecar, and last of all its result.json."""

    async def close(self) -> None: ...


async def refused(suite: Suite, attempts: Iterable[TrialPlan], problems: list[str]) -> set[tuple[str, str]]:
    """The names of each task and variant that cannot run together. The causes go in `problems`."""
    pairs = {(attempt.task.name, attempt.variant.name): attempt for attempt in attempts}
    found, by_cause = set(), defaultdict[str, dict[str, None]](dict)
    for pair, attempt in pairs.items():
        if cause := await suite.refusal(attempt):
            found.add(pair)
            by_cause[cause][attempt.task.name] = None
    problems += [f"{', '.join(tasks)}: left out, as {cause}." for cause, tasks in by_cause.items()]
    return found
