"""format-1.tar.xz was written by stepgrid 0.1.0, from the recorded samples and an experiment on two sample
games with the rule-based agent. It has four labels, one of them withdrawn, and two more wait in its inbox."""

import random
import tarfile
import time
from pathlib import Path

import duckdb
import pytest

from runner.importing import open_store
from store.db import migrations, schema
from store.db.database import Store, Unwritable
from store.queries.trials import load_trials
from tests.store.support import files_limited_to
from tests.store.test_sharing import held, python

UPGRADER = """
import sys
from pathlib import Path
from store.db import migrations
from store.db.database import Store

def announced(*arguments, upgrade=migrations.upgrade):
    print("upgrading", flush=True)
    upgrade(*arguments)

migrations.upgrade = announced
Store(Path(sys.argv[1])).query("from trials")
"""


def unpack(folder):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "stepgrid.duckdb"


@pytest.fixture
def old(tmp_path):
    return unpack(tmp_path)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A query for each table and view of format 1, with the rows that it gave."""
    with duckdb.connect(unpack(tmp_path_factory.mktemp("old")), read_only=True) as client:
        relations = client.execute(
            "select schema_name || '.' || table_name, list(column_name) from duckdb_columns() "
            "where not internal and table_name <> 'format' group by all"
        ).fetchall()
        queries = [f'select "{'", "'.join(names)}" from {name} order by all' for name, names in relations]
        return {query: client.execute(query).fetchall() for query in queries}


def assert_whole(store, written):
    assert len(written) > 20
    for query, rows in written.items():
        assert store.query(query) == rows, query


def in_file(db, sql):
    with duckdb.connect(db) as client:
        return client.execute(sql).fetchall()


def version(db):
    return in_file(db, "from stored.format")[0][0]


def test_every_row_survives_and_the_upgrade_happens_once(old, written):
    old.chmod(0o640)
    assert_whole(Store(old), written)
    assert (version(old), old.stat().st_mode & 0o777) == (schema.FORMAT_VERSION, 0o640)
    before = old.read_bytes()
    Store(old).query("from trials")
    assert old.read_bytes() == before


def test_labels_waiting_labels_and_the_experiment_are_there_with_no_folder(old, runner):
    store = open_store(old)
    assert store.query("select tag from tags where tag like 'w%' order by 1") == [
        ("waited",),
        ("waited_by_name",),
        ("wrong_arguments",),
    ]
    assert store.query("select count(trial_id), count(withdrawn_at) from labels") == [(6, 1)]
    ids = [trial_id for (trial_id,) in store.query("select trial_id from trials")]
    assert len(list(load_trials(store, ids))) == len(ids) > 20
    assert "rescued" in runner("compare", "experiment").stdout


def add_to_schema(monkeypatch, columns):
    def script(name, read=schema.script):
        return read(name).replace(
            "create table stored.tests (",
            f"create table stored.novel (a int); create table stored.tests ({columns},",
        )

    for module in (schema, migrations):
        monkeypatch.setattr(module, "script", script)


def test_new_tables_and_columns_need_only_the_schema(old, written, monkeypatch):
    add_to_schema(monkeypatch, "b int not null default 7, c text")
    store = Store(old)
    assert_whole(store, written)
    assert store.query("select distinct b, c from stored.tests") == [(7, None)]
    assert store.query("from stored.novel") == []


def test_our_views_are_renewed_and_peoples_own_stay(store):
    in_file(store.path, "create or replace view tests as select 1 as x; create table mine as select 7")
    in_file(store.path, "create view also_mine as select count(*) from trials")
    assert Store(store.path).query("from tests") == []
    assert in_file(store.path, "from mine, also_mine") == [(7, 0)]


def test_what_a_killed_writer_left_in_the_log_is_upgraded_too(old):
    in_file(old, "pragma disable_checkpoint_on_shutdown; update stored.jobs set name = 'renamed'")
    assert Path(f"{old}.wal").stat().st_size
    assert Store(old).query("select distinct name from jobs") == [("renamed",)]
    assert version(old) == schema.FORMAT_VERSION


def test_it_is_read_whole_while_someone_holds_it(old, written):
    with held(old, read_only=True):
        assert_whole(Store(old), written)
    assert version(old) == 1


@pytest.mark.parametrize("share", [0, 0.01, 1])
def test_a_full_disk_leaves_it_whole_and_readable(old, written, share, monkeypatch):
    """With room for the copy, it is the large new column that fills the disk."""
    add_to_schema(monkeypatch, "large text default repeat(uuid()::text, 3000)")
    before = old.read_bytes()
    with files_limited_to(int(share * len(before))):
        assert_whole(Store(old), written)
    assert old.read_bytes() == before
    assert not list(old.parent.rglob("draft*"))
    assert_whole(Store(old), written)
    assert version(old) == schema.FORMAT_VERSION


def test_a_write_that_cannot_upgrade_it_says_why(old):
    with files_limited_to(0), pytest.raises(Unwritable, match="too large"), Store(old).writing():
        pass


def test_kill_9_during_the_upgrade(tmp_path, written):
    rng = random.Random(9)
    for attempt in range(5):
        db = unpack(tmp_path / str(attempt))
        with python(UPGRADER, db) as upgrader:
            assert upgrader.stdout.readline() == "upgrading\n"
            time.sleep(rng.uniform(0, 0.05 * attempt))
            upgrader.kill()
        assert_whole(Store(db), written)
