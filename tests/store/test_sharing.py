"""Nothing acknowledged is lost or doubled, whoever else uses the store and however a writer dies."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from benchmarks.synthetic import write_job
from runner.importing import import_paths, open_store
from store.db.database import Store
from store.records import Label, UserError, Verdict
from store.writing.labels import save_label
from tests.forkserver import Forked
from tests.jobs import write_trial

# Imports each trial and labels it, saying so after each. It skips what an earlier run acknowledged.
WRITER = """
import sys
from pathlib import Path
from runner.importing import import_paths
from runner.importing import open_store
from store.writing.labels import save_label
from store.records import Label
from store.records import Verdict

store = open_store(Path(sys.argv[1]), create=True)
for folder in sys.argv[2:]:
    import_paths(store, [Path(folder)])
    print("trial", folder, flush=True)
    label = Label(folder, None, Verdict.ADD, "mine")
    save_label(store, label)
    print("label", label.label_id, flush=True)
"""

HOLDER = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print("held", flush=True)
sys.stdin.read()
"""


def python(script, *words):
    command = [sys.executable, "-c", script, *map(str, words)]
    return Forked(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextmanager
def held(db, read_only):
    with python(HOLDER, db, read_only) as holder:
        assert holder.stdout.readline() == "held\n"
        yield holder.command_pid


def assert_whole(store, trials, labels):
    paths = [path for (path,) in store.query("select path from trials")]
    label_ids = [label for (label,) in store.query("select label_id from labels where trial_id is not null")]
    for stored, acknowledged in ((paths, trials), (label_ids, labels)):
        assert len(stored) == len(set(stored))
        assert set(stored) >= set(acknowledged)
    steps = "(select count(*) from steps s where s.trial_id = t.trial_id)"
    assert store.query(f"select name from trials t where n_steps <> {steps}") == []


def test_kill_9_at_random_moments(db, tmp_path):
    rng = random.Random(9)
    folders = sorted(map(str, write_job(tmp_path / "job", 200, steps=20).iterdir()))
    said = {"trial": [], "label": []}
    for _ in range(12):
        with python(WRITER, db, *folders[len(said["trial"]) :]) as writer:
            first = writer.stdout.readline()
            time.sleep(rng.uniform(0, 0.5))
            writer.kill()
            for kind, name in map(str.split, [first, *writer.stdout]):
                said[kind].append(name)
        assert_whole(open_store(db), said["trial"], said["label"])
    assert said["label"]


def test_writers_and_readers_share_one_store(db, tmp_path):
    folders = sorted(map(str, write_job(tmp_path / "job", 8, steps=6).iterdir()))
    writers = [python(WRITER, db, *order) for order in (folders, folders[::-1])]
    store = Store(db, create=True)
    while any(writer.poll() is None for writer in writers):
        assert_whole(store, [], [])
    said = [line.split() for writer in writers for line in writer.communicate()[0].splitlines()]
    assert [writer.returncode for writer in writers] == [0, 0]
    assert_whole(open_store(db), folders, [name for kind, name in said if kind == "label"])
    assert store.query("select count(*) from labels") == [(16,)]


@pytest.mark.parametrize("read_only", [True, False])
def test_an_outside_holder_is_named_and_we_catch_up(runner, db, tmp_path, read_only):
    runner("import", write_trial(tmp_path / "job/a"))
    with held(db, read_only) as pid:
        assert f"(PID {pid})" in runner("import", write_trial(tmp_path / "job/b"), ok=False).stderr
        assert "waits beside it" in runner("label", "reject", "a", "false_claim").stderr
    assert open_store(db).query("select name from tags join trials using (trial_id)") == [("b",)]


def test_a_label_typed_while_the_store_is_held_gets_its_checks_later(runner, db, tmp_path):
    runner("import", write_trial(tmp_path / "job/a1"), write_trial(tmp_path / "job/a2"))
    with held(db, read_only=False):
        runner("label", "add", "a", "mine", "--note", "my reason")
        runner("label", "confirm", "a1", "one_shot")
    said = runner("label", "list").stderr
    assert "(note: my reason) was refused: 'a' matches 2 trials" in said
    assert "a1 has no tag one_shot" in said
    assert open_store(db).query("from labels") == []


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """One that is too large to go through DuckDB's log, and three that do."""
    folder = tmp_path_factory.mktemp("jobs")
    return [write_job(folder / f"job{n}", size, seed=n) for n, size in enumerate((40, 10, 10, 10))]


@pytest.mark.parametrize("free_kb", [0, 8, 300, 1500])
def test_a_full_disk(small_disk, tmp_path, jobs, free_kb):
    store = Store(small_disk / "s.duckdb", create=True)
    first = str(write_trial(tmp_path / "first/a"))
    import_paths(store, [first])
    with (small_disk / "ballast").open("wb") as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(small_disk).free - free_kb * 1024)

    trials, labels, refusals = [first], [], []
    for job in jobs:
        try:
            import_paths(store, [job])
            trials += map(str, job.iterdir())
        except UserError as error:
            refusals.append(str(error))
        with suppress(UserError):
            save_label(store, label := Label(first, None, Verdict.ADD, "mine"))
            labels.append(label.label_id)
    assert refusals
    assert all("No space left" in refusal for refusal in refusals)

    (small_disk / "ballast").unlink()
    assert_whole(open_store(store.path), trials, labels)
    import_paths(store, jobs)
    assert store.query("select count(*) from trials") == [(71,)]
