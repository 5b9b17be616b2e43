"""Which back end runs a batch."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from runner.sandbox.bubblewrap import find_bubblewrap
from store.records import UserError


@dataclass(frozen=True, slots=True)
class Backend:
    name: str
    import_path: str | None = None
    """None for the back ends that Harbor knows by name."""

    def environment(self, options: Mapping[str, object]) -> dict[str, object]:
        """The `environment` of a Harbor trial. The options go to the back end unchanged."""
        which = {"import_path": self.import_path} if self.import_path else {"type": self.name}
        return {**which, "kwargs": dict(options)}


BUBBLEWRAP = Backend("bubblewrap", "runner.sandbox.environment:BubblewrapEnvironment")
DOCKER = Backend("docker", "runner.sandbox.docker:DockerEnvironment")
SANDBOX_VARIABLE = "STEPGRID_SANDBOX"
_NO_ENGINE, _NO_COMPOSE = "Docker's engine does not answer", "Docker has no `docker compose` command"
_CURES = {_NO_ENGINE: "Start it", _NO_COMPOSE: "Install the Compose plugin, version 2 or newer"}


def choose_backend(requested: str | None = None) -> Backend:
    """The one asked for, here or in STEPGRID_SANDBOX; else Docker if it can run tasks; else bubblewrap."""
    match requested or os.environ.get(SANDBOX_VARIABLE) or None:
        case None:
            return _last_resort(problem) if (problem := _docker_problem()) else DOCKER
        case "bubblewrap" | "bwrap" | BUBBLEWRAP.import_path:
            find_bubblewrap()
            return BUBBLEWRAP
        case "docker" | DOCKER.import_path:
            if problem := _docker_problem():
                raise UserError(f"{problem}. {_CURES[problem]}, or use -e bubblewrap.")
            return DOCKER
        case name:
            return Backend(name, name) if ":" in name else _known_to_harbor(name)


def _last_resort(docker_problem: str) -> Backend:
    try:
        find_bubblewrap()
    except UserError as error:
        raise UserError(f"There is no sandbox: {docker_problem}, and {error}") from None
    return BUBBLEWRAP


def _known_to_harbor(name: str) -> Backend:
    from harbor.models.environment_type import EnvironmentType

    names = sorted([BUBBLEWRAP.name, *(kind.value for kind in EnvironmentType)])
    if name not in names:
        raise UserError(f"There is no back end named {name!r}. Choose from: {', '.join(names)}.")
    return Backend(name)


def _docker_problem() -> str | None:
    if not docker_succeeds("info"):
        return _NO_ENGINE
    return None if docker_succeeds("compose", "version") else _NO_COMPOSE


def docker_succeeds(*words: str, seconds: float = 15) -> bool:
    try:
        done = subprocess.run(
            ["docker", *words], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
