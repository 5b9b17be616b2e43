import re
import stat
import subprocess
import sys

import duckdb
import pytest

from rules.settings import Settings
from runner.importing import import_paths, reading
from store.db.database import Store
from store.queries.trials import load_trials
from store.readers import discover, read
from store.records import UserError
from tests.jobs import write_trial
from tests.reviewing import review


def test_only_its_owner_can_read_a_new_store(store):
    with store.writing() as cursor:
        cursor.execute("update stored.counters set last_revision = 1; commit; begin")
        beside = list(store.path.parent.iterdir())
        assert any(file.suffix == ".wal" for file in beside)
        assert {stat.S_IMODE(file.stat().st_mode) & 0o077 for file in beside} == {0}


def test_a_burst_of_queries_sees_its_own_writes_and_frees_the_store(store):
    revision = "select last_revision from stored.counters"
    with pytest.raises(duckdb.CatalogException), store.burst():
        assert store.query(revision) == [(0,)]
        with store.writing(patience=1) as cursor:
            cursor.execute("update stored.counters set last_revision = 1")
        assert store.query(revision) == [(1,)]
        store.query("from nowhere")
    with Store(store.path).writing(patience=1) as cursor:
        cursor.execute("update stored.counters set last_revision = 2")
    assert store.query(revision) == [(2,)]


def test_a_newer_format_is_refused(store):
    with store.writing() as cursor:
        cursor.execute("update stored.format set version = 99")
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        Store(store.path).query("from trials")


@pytest.mark.parametrize("kind", ["text", "database"])
def test_someone_elses_file_is_refused_and_left_alone(db, tmp_path, kind):
    if kind == "text":
        db.write_text("a,b\n1,2\n")
    else:
        with duckdb.connect(db) as connection:
            connection.execute("create table trials as select 1")
    before = db.read_bytes()
    with pytest.raises(UserError, match=db.name):
        import_paths(Store(db, create=True), [write_trial(tmp_path / "job/a")])
    assert db.read_bytes() == before


def test_the_views_work_in_a_plain_client(tmp_path):
    store = Store(tmp_path / "it's a; store.v2.db", create=True)
    import_paths(store, [write_trial(tmp_path / "job/a", commands=["echo hi > /app/a"])])
    with duckdb.connect(store.path, read_only=True, config={"autoload_known_extensions": False}) as client:
        for view in ("trials", "steps", "calls", "tags", "files", "jobs"):
            assert client.execute(f"from {view}").fetchall()
        for view in ("labels", "pairs", "tests"):
            assert client.execute(f"from {view}").fetchall() == []


def test_every_real_trial_comes_back_as_it_was_read(store, shared, monkeypatch):
    monkeypatch.setattr(reading, "_PARALLEL_BYTES", 0)
    roots = [shared / "corpus", shared / "cases"]
    account = import_paths(store, roots)
    found = {found.path: found for found in discover(roots)}
    assert account.found == len(found) > 300
    ids = [trial_id for (trial_id,) in store.query("select trial_id from trials")]
    assert len(ids) == account.new
    for stored in load_trials(store, ids):
        trial = read(found[stored.trial.path])
        if trial.model == "gemini-3-1-pro-preview" and trial.reward is None:
            trial.model = "gemini-3.1-pro-preview"  # With no result, it takes the spelling of its job.
        assert stored.trial == trial
        assert stored.review.files == review(trial, Settings()).files
        assert "the rules failed" not in (stored.review.untagged or "")


def test_the_views_call_no_function_that_older_clients_lack(store):
    """DuckDB 1.4 knows if() only as syntax, and fails on a view that DuckDB 2 stored with it."""
    views = store.query("select view_name, sql from duckdb_views() where not internal")
    assert views
    assert [name for name, sql in views if re.search(r'(?i)\bif"?\(', sql)] == []


def test_a_system_with_no_file_locks_gets_a_plain_message():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['fcntl', 'resource', 'termios', 'pwd', 'grp']));"
        "from runner.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "summary"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "On Windows, run it in WSL" in done.stderr
