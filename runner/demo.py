"""The demo: a folder of its own, and the ordinary commands that fill it."""

import io
import logging
import os
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from importlib.metadata import version
from pathlib import Path

from runner.bundled import copy_samples
from runner.sandbox.backends import (
    BUBBLEWRAP,
    DOCKER,
    SANDBOX_VARIABLE,
    Backend,
    choose_backend,
    docker_succeeds,
)
from store.records import UserError

_log = logging.getLogger(__name__)

_MARK = ".stepgrid-demo"
"""A file that holds the version of stepgrid, in a folder that the demo made."""

_WITHOUT_A_SANDBOX = ("paired samples/games -a credulous --job-name recovery", "import samples/recorded")
_BATCH = "batch samples/tasks -a scripted --job-name scripted"
"""Runs last, since the grid shows the newest job first, and this one has all seven tags."""
_REPLAY = "replay log-summary__adds-a-total"
"""The run that passed, and then broke its work."""
_IMAGE = "python:3.12-bookworm"
"""The base image of the sample tasks."""
_PULL_S = 900


def prepare(folder: Path) -> None:
    """Nothing is deleted, since even the demo's own folder may hold the user's labels and jobs by now."""
    mark, current = folder / _MARK, version("stepgrid")
    if not mark.exists():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UserError(
                f"{folder} is there already, and is not the demo's. Name another: runner demo DIR"
            )
        folder.mkdir(parents=True, exist_ok=True)
        mark.write_text(current)
    elif mark.read_text() != current:
        raise UserError(f"{folder} is the demo of another version of stepgrid. Delete it, or name another.")
    if not (folder / "samples").exists():
        copy_samples(folder / "samples")


def run_demo(run: Callable[[list[str]], bool]) -> bool:
    """True where every command that can run here has run. One that fails costs only itself."""
    commands = list(_WITHOUT_A_SANDBOX)
    try:
        backend = _sandbox().name
        commands += [f"{_BATCH} -e {backend}", f"{_REPLAY} -e {backend}"]
    except UserError as error:
        _log.warning(f"warning: {error}\nThe demo goes on with what needs no sandbox.")
    whole = True
    for command in commands:
        try:
            with redirect_stdout(io.StringIO()):  # The reviewer or the summary shows the results.
                whole &= run(command.split())
        except UserError as error:
            _log.warning(f"problem: {error}")
            whole = False
    return whole


def _sandbox() -> Backend:
    """Bubblewrap comes before Docker here, since it downloads nothing."""
    if not os.environ.get(SANDBOX_VARIABLE):
        with suppress(UserError):
            return choose_backend(BUBBLEWRAP.name)
    backend = choose_backend()
    if backend == DOCKER and not docker_succeeds("image", "inspect", _IMAGE):
        _log.info(f"Docker is fetching {_IMAGE}, the image of the sample tasks.")
        if not docker_succeeds("pull", _IMAGE, seconds=_PULL_S):
            raise UserError(f"`docker pull {_IMAGE}` failed. Bubblewrap needs no image: see `runner doctor`.")
    return backend
