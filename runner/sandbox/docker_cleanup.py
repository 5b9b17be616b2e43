"""Remove all that Docker holds for one Compose project, however far the project got.

The janitor runs this file after a kill, so it imports nothing of ours.
"""

import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise

import psutil

LABEL = "com.docker.compose.project"
_PASSES = 5


def projects_starting(prefix: str) -> set[str]:
    listed = ("--filter", f"label={LABEL}", "--format", f'{{{{.Label "{LABEL}"}}}}')
    names = [*_docker("container", "ls", "--all", *listed), *_docker("network", "ls", *listed)]
    return {name for name in names if name.startswith(prefix)}


def remove_project(project: str) -> None:
    """The engine may still be carrying out a request, hence the further passes."""
    _kill_clients(project)
    for _ in range(_PASSES):
        if not _remove_found(project):
            return
        time.sleep(0.5)


def _kill_clients(project: str) -> None:
    """An abandoned `compose up` would go on making things."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            if ("--project-name", project) in pairwise(words):
                process.kill()


def _remove_found(project: str) -> bool:
    own = ("--filter", f"label={LABEL}={project}")
    # By name: an image that a task's Compose file names has the label too, and others may use that one.
    built = ("--filter", f"reference={project}-*", "--format", "{{.Repository}}:{{.Tag}}")
    found = False
    for kind, listing, removal in (
        ("container", ("--all", "--quiet", *own), ("--force", "--volumes")),
        ("network", ("--quiet", *own), ()),
        ("volume", ("--quiet", *own), ()),
        ("image", built, ()),
        ("image", ("--quiet", "--filter", "dangling=true", *own), ()),  # `up` builds again.
    ):
        if names := _docker(kind, "ls", *listing):
            found = True
            _docker(kind, "rm", *removal, *names)
    return found


def _docker(*words: str) -> list[str]:
    # In a session of its own, so that Ctrl-C in the terminal does not reach it.
    done = subprocess.run(
        ["docker", *words], stdin=subprocess.DEVNULL, capture_output=True, text=True, start_new_session=True
    )
    return done.stdout.split()


if __name__ == "__main__":
    remove_project(sys.argv[1])
    time.sleep(2)  # What the engine was asked for just before the kill shows only when it is made.
    remove_project(sys.argv[1])
