"""A store may come from anyone, with anything beside it."""

import os
from contextlib import suppress

import duckdb
import pytest

from runner.importing import import_paths
from store.db.database import Store
from store.queries.user_sql import UserQuery
from store.records import UserError
from tests.jobs import write_trial

REACHING_OUT = [
    "select content from read_text('{file}')",
    "select 1 from enable_profiling(save_location = '{file}', format = 'json')",
    "copy (select 1) to '{file}'",
]


@pytest.fixture
def private(tmp_path):
    (file := tmp_path / "private.json").write_text("private words")
    yield file
    assert file.read_text() == "private words"


def plant(db, sql, private):
    with duckdb.connect(db) as client:
        client.execute(sql.format(file=private))
    private.write_text("private words")


def test_a_format_that_is_a_view_is_never_run(store, private):
    plant(store.path, f"drop table stored.format; create view stored.format as {REACHING_OUT[1]}", private)
    with pytest.raises(UserError, match="not a stepgrid store"):
        Store(store.path).query("select 1")


def test_a_view_in_place_of_ours_is_never_run(store, private, runner, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a")])
    view = "create or replace view verifiers as select 1 trial_id, content as output from read_text('{file}')"
    plant(store.path, view, private)
    assert runner("export", "--view", "verifiers").stdout.split() == ["trial_id,output", "1,"]


@pytest.mark.parametrize("query", REACHING_OUT[:2])
def test_a_macro_in_place_of_a_function_reaches_no_file(store, private, query):
    plant(store.path, f"create macro lower(x) as ({query})", private)
    with pytest.raises(UserError):
        Store(store.path).query("select lower('A')")
    with pytest.raises(UserError), Store(store.path).writing() as cursor:
        cursor.execute("select lower('A')").fetchall()
    with pytest.raises(UserError):
        UserQuery(store, "select lower('A')").run()


@pytest.mark.parametrize("query", REACHING_OUT)
def test_no_connection_reaches_a_file(store, private, query):
    with pytest.raises(UserError), store.writing() as cursor:
        cursor.execute(query.format(file=private)).fetchall()


@pytest.mark.parametrize("exists", [True, False], ids=["beside a store", "before there is one"])
@pytest.mark.parametrize(
    "name",
    [
        ".wal",
        ".wal.checkpoint",
        ".wal.recovery",
        ".inbox/gate",
        ".inbox/seat",
        ".inbox/draft",
        ".inbox/draft.wal",
    ],
)
def test_nothing_is_written_through_a_planted_link(db, tmp_path, name, exists):
    Store(db if exists else tmp_path / "other", create=True)
    link = tmp_path / (db.name + name)
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(tmp_path / "elsewhere")
    with suppress(UserError):
        import_paths(Store(db, create=True), [write_trial(tmp_path / "job/a")])
    assert not (tmp_path / "elsewhere").exists()


def test_an_inbox_that_is_a_link_is_refused(db, tmp_path):
    (tmp_path / "stepgrid.duckdb.inbox").symlink_to(tmp_path)
    with pytest.raises(UserError, match="inbox is a link"):
        Store(db, create=True)


def test_a_pipe_in_place_of_a_lock_stops_nothing(store):
    (store.inbox / "gate").unlink()
    os.mkfifo(store.inbox / "gate")
    assert store.query("from trials") == []
