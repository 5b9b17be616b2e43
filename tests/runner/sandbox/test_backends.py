"""`docker` and `bwrap` are stand-ins here wherever a test is about their absence or failure."""

import shutil
import subprocess
import sys

import pytest
from harbor.models.trial.config import EnvironmentConfig as TrialEnvironmentConfig

from runner.sandbox.backends import choose_backend
from store.records import UserError
from tests.runner.sandbox.support import needs_sandbox

linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")


def chosen(folder, asked="", **programs):
    """What `python -m runner.sandbox` says on a machine that has only these programs."""
    for name, script in programs.items():
        if script.startswith("/"):
            (folder / name).symlink_to(script)
        else:
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
    env = {"PATH": str(folder), "STEPGRID_SANDBOX": asked}
    done = subprocess.run([sys.executable, "-m", "runner.sandbox"], env=env, capture_output=True, text=True)
    return done.returncode, (done.stdout + done.stderr).strip()


def test_docker_is_the_default_where_its_engine_answers(tmp_path):
    assert chosen(tmp_path, docker="exit 0") == (0, "docker")


@needs_sandbox
def test_bubblewrap_is_next(tmp_path):
    assert chosen(tmp_path, docker="exit 1", bwrap=shutil.which("bwrap")) == (0, "bubblewrap")


@needs_sandbox
def test_an_engine_without_compose_can_run_no_task(tmp_path):
    assert chosen(tmp_path, docker='[ "$1" = info ]', bwrap=shutil.which("bwrap")) == (0, "bubblewrap")
    code, message = chosen(tmp_path, "docker")
    assert code == 1
    assert "Install the Compose plugin" in message


@linux
def test_with_neither_it_says_how_to_get_one(tmp_path):
    code, message = chosen(tmp_path)
    assert code == 1
    assert "apt-get install bubblewrap" in message


@needs_sandbox
def test_a_bubblewrap_that_is_not_allowed_to_start_is_no_sandbox(tmp_path):
    code, message = chosen(tmp_path, bwrap="echo 'setting up uid map: Permission denied' >&2; exit 1")
    assert code == 1
    assert "uid map: Permission denied" in message
    assert "user namespaces" in message


def test_asking_for_a_dead_docker_is_an_error(tmp_path):
    assert chosen(tmp_path, "docker", docker="exit 1") == (
        1,
        "Docker's engine does not answer. Start it, or use -e bubblewrap.",
    )


def test_harbors_own_back_ends_pass_through_with_their_options():
    config = TrialEnvironmentConfig(**choose_backend("gke").environment({"region": "somewhere"}))
    assert (config.type.value, config.kwargs) == ("gke", {"region": "somewhere"})
    assert (
        TrialEnvironmentConfig(**choose_backend("mine.boxes:Box").environment({})).import_path
        == "mine.boxes:Box"
    )
    with pytest.raises(UserError, match=r"no back end named 'dokcer'.*bubblewrap.*modal"):
        choose_backend("dokcer")
