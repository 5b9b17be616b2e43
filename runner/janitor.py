"""A small process that outlives a killed runner just long enough to clear up after it.

The runner tells it commands to run, and withdraws each when it has cleared up by itself. The pipe between
them closes however the runner ends. This file is also that process's program, so it imports nothing of ours.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache


@contextmanager
def if_killed(*command: str) -> Iterator[None]:
    _tell(True, command)
    try:
        yield
    finally:
        _tell(False, command)


@contextmanager
def private_temp_folder() -> Iterator[None]:
    """Gather all the temporary files that Harbor and its back ends make, so that they can all be removed."""
    before, folder = tempfile.tempdir, tempfile.mkdtemp(prefix="stepgrid-")
    with if_killed("rm", "-rf", folder):
        tempfile.tempdir = folder
        try:
            yield
        finally:
            tempfile.tempdir = before
            shutil.rmtree(folder, ignore_errors=True)


def _tell(wanted: bool, command: tuple[str, ...]) -> None:
    pipe = _janitor().stdin
    assert pipe
    with suppress(BrokenPipeError):
        pipe.write(json.dumps([wanted, command]).encode() + b"\n")


@cache
def _janitor() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-IS", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _wait_and_clear_up() -> None:
    commands: set[tuple[str, ...]] = set()
    for line in sys.stdin:
        wanted, command = json.loads(line)
        (commands.add if wanted else commands.discard)(tuple(command))
    for command in commands:
        with suppress(OSError):
            subprocess.Popen(command)


if __name__ == "__main__":
    _wait_and_clear_up()
