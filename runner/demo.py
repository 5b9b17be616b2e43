"""The demo: a folder of its own, and the ordinary commands that fill it."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

from runner.bundled import copy_samples
from runner.cli.output import say
from runner.sandbox import choose_backend
from store.records import UserError

_MARK = ".stepgrid-demo"
"""A file that holds the version of stepgrid, in a folder that the demo made."""

_WITHOUT_A_SANDBOX = ("paired samples/games -a credulous --job-name recovery", "import samples/recorded")
_BATCH = "batch samples/tasks -a scripted --job-name scripted"
"""Runs last, since the grid shows the newest job first, and this one has all seven tags."""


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
        choose_backend()
        commands.append(_BATCH)
    except UserError as error:
        say(f"warning: {error}\nThe demo goes on with what needs no sandbox.")
    whole = True
    for command in commands:
        try:
            with redirect_stdout(io.StringIO()):  # The reviewer or the summary shows the results.
                whole &= run(command.split())
        except UserError as error:
            say(f"problem: {error}")
            whole = False
    return whole
