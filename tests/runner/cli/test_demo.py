import re
import shutil
import subprocess
import sys

import pytest

from runner import bundled
from runner.demo import prepare, run_demo
from store.db.database import Store
from store.records import UserError
from tests.rules.trials import TAGS
from tests.runner.cli.support import restored, shell
from tests.runner.sandbox.support import needs_sandbox


def files(folder):
    return {
        path.relative_to(folder): (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


@needs_sandbox
def test_the_demo_fills_a_store_of_its_own(demo):
    folder, done = demo
    store = Store(folder / "stepgrid.duckdb")
    assert {agent for (agent,) in store.query("select agent from trials where role = 'attempt'")} == {
        "scripted",
        "credulous",
        "stepgrid",
    }
    assert {tag for (tag,) in store.query("select tag from tags")} == TAGS
    assert store.query("from pairs")
    assert done.stdout.startswith("Pass rates")
    assert [path.name for path in folder.parent.iterdir()] == ["demo"]


@needs_sandbox
def test_a_second_run_keeps_what_the_user_added_and_runs_nothing_again(demo):
    with restored(demo[0]) as folder:
        (folder / "notes.txt").write_text("mine")
        shell("runner label add 1 mine", folder)
        before = {name: file for name, file in files(folder / "jobs").items() if len(name.parts) > 2}
        shell("runner demo", folder.parent)
        assert (folder / "notes.txt").read_text() == "mine"
        assert Store(folder / "stepgrid.duckdb").query("select tag from labels") == [("mine",)]
        assert before and before.items() <= files(folder / "jobs").items()


@pytest.mark.parametrize("mine", ["demo/notes.txt", "demo/.hidden", "demo"])
def test_what_the_demo_did_not_make_is_left_alone(tmp_path, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    before = files(tmp_path)
    with pytest.raises(UserError, match="is not the demo's"):
        prepare(tmp_path / "demo")
    assert files(tmp_path) == before


def test_the_demo_of_another_version_is_refused(tmp_path):
    (tmp_path / ".stepgrid-demo").write_text("0.0.1")
    with pytest.raises(UserError, match="another version"):
        prepare(tmp_path)


def test_without_a_sandbox_the_rest_runs(tmp_path):
    done = shell('r=$(command -v runner); PATH=$PWD/empty "$r" demo', tmp_path, STEPGRID_SANDBOX="")
    assert "There is no sandbox" in done.stderr
    assert "credulous" in done.stdout and "scripted" not in done.stdout


@pytest.mark.parametrize(
    ("docker", "bubblewrap", "chosen"),
    [
        pytest.param("true", True, ["bubblewrap"], marks=needs_sandbox),
        ('[ "$1" != image ]', False, ["docker"]),
        ('[ "$1" != image ] && [ "$1" != pull ]', False, []),
        ('[ "$1" != compose ]', False, []),
    ],
    ids=["nothing to download", "a registry", "no registry", "no Compose"],
)
def test_the_demo_beside_a_stand_in_for_docker(tmp_path, docker, bubblewrap, chosen):
    (tmp_path / "docker").write_text(f"#!/bin/sh\n{docker}\n")
    (tmp_path / "docker").chmod(0o755)
    if bubblewrap:
        (tmp_path / "bwrap").symlink_to(shutil.which("bwrap"))
    program = (
        "import sys, runner.demo as d; assert d.run_demo(lambda words: not print(*words, file=sys.stderr))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.findall(r"^batch .* -e (\w+)$", done.stderr, re.MULTILINE) == chosen


@needs_sandbox
def test_a_command_that_fails_costs_only_itself():
    ran = []

    def run(words):
        ran.append(words[0])
        if words[0] == "paired":
            raise UserError("it broke")
        return True

    assert not run_demo(run)
    assert ran == ["paired", "import", "batch", "replay"]


def test_a_missing_samples_folder_names_the_command_that_makes_it(runner, tmp_path):
    assert "`runner samples`" in runner("batch", "samples/games", "-a", "careful", ok=False).stderr
    runner("samples")
    assert files(tmp_path / "samples") == files(bundled.SAMPLES)
    assert "is there already" in runner("samples", ok=False).stderr


def test_the_byte_code_that_pip_adds_to_the_samples_is_not_copied(tmp_path, monkeypatch):
    (tmp_path / "installed/task/__pycache__").mkdir(parents=True)
    (tmp_path / "installed/task/test.py").touch()
    monkeypatch.setattr(bundled, "SAMPLES", tmp_path / "installed")
    bundled.copy_samples(tmp_path / "copy")
    assert [path.name for path in (tmp_path / "copy/task").iterdir()] == ["test.py"]
