import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.forkserver import INSTALLED, stand_in

_THE_USERS_OWN = ("STEPGRID_DB", "OPENAI_BASE_URL", "OPENAI_API_KEY")


@contextmanager
def restored(folder):
    """Undo all that is done to the folder. A copy elsewhere would not do: the store knows its jobs' paths."""
    with tempfile.TemporaryDirectory() as scratch:
        saved = shutil.copytree(folder, Path(scratch, "saved"))
        try:
            yield folder
        finally:
            shutil.rmtree(folder)
            shutil.move(saved, folder)


def shell(line, folder, ok=True, **variables):
    """Run a line as a user would type it."""
    env = {name: value for name, value in os.environ.items() if name not in _THE_USERS_OWN}
    env["PATH"] = os.pathsep.join([str(stand_in().parent), str(INSTALLED.parent), env["PATH"]])
    done = subprocess.run(
        ["bash", "-c", line],
        cwd=folder,
        env=env | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert "Traceback (most recent call last)" not in done.stderr, f"{line}\n{done.stderr}"
    assert (done.returncode == 0) == ok, f"{line}\n{done.stderr}"
    return done
