"""Which back end runs a batch."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from runner.sandbox.bubblewrap import find_bubblewrap
from store.records import UserError

if TYPE_CHECKING:
    from harbor.models.trial.config import EnvironmentConfig


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    import_path: str | None = None
    """None for the back ends that Harbor knows by name."""

    def config(self, options: Mapping[str, object] | None = None) -> "EnvironmentConfig":
        """The `environment` of a Harbor trial. The options go to the back end unchanged."""
        from harbor.models.trial.config import EnvironmentConfig

        which = {"import_path": self.import_path} if self.import_path else {"type": self.name}
        return EnvironmentConfig.model_validate({**which, "kwargs": dict(options or {})})


BUBBLEWRAP = Backend("bubblewrap", "runner.sandbox.environment:BubblewrapEnvironment")
DOCKER = Backend("docker")
SANDBOX_VARIABLE = "STEPGRID_SANDBOX"


def choose_backend(requested: str | None = None) -> Backend:
    """The one asked for, here or in STEPGRID_SANDBOX; else Docker if its engine answers; else bubblewrap."""
    match requested or os.environ.get(SANDBOX_VARIABLE) or None:
        case None:
            return DOCKER if _docker_answers() else _last_resort()
        case "bubblewrap" | "bwrap" | BUBBLEWRAP.import_path:
            find_bubblewrap()
            return BUBBLEWRAP
        case "docker":
            if not _docker_answers():
                raise UserError("Docker's engine does not answer. Start it, or use -e bubblewrap.")
            return DOCKER
        case name:
            return Backend(name, name) if ":" in name else _known_to_harbor(name)


def _last_resort() -> Backend:
    try:
        find_bubblewrap()
    except UserError as error:
        raise UserError(f"There is no sandbox: Docker's engine does not answer, and {error}") from None
    return BUBBLEWRAP


def _known_to_harbor(name: str) -> Backend:
    from harbor.models.environment_type import EnvironmentType

    names = sorted([BUBBLEWRAP.name, *(kind.value for kind in EnvironmentType)])
    if name not in names:
        raise UserError(f"There is no back end named {name!r}. Choose from: {', '.join(names)}.")
    return Backend(name)


def _docker_answers() -> bool:
    try:
        done = subprocess.run(["docker", "info"], stdin=subprocess.DEVNULL, capture_output=True, timeout=15)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
