import json
import threading
from contextlib import suppress

import pytest

from runner.importing import import_paths
from store.queries.user_sql import UserQuery
from store.records import UserError
from tests.jobs import write_trial


@pytest.fixture(autouse=True)
def trial(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", ending="=1+1 \x1b]52;c;aGk=\x07 [/bold] \x9b")])


@pytest.mark.parametrize(
    "sql",
    [
        "delete from stored.trials",
        "drop view trials",
        "select 1; delete from stored.trials",
        "detach store",
        "attach '{db}' as again (read_write)",
        "copy (select 1) to '{db}' (use_tmp_file false)",
        "copy (pivot trials on outcome) to '{db}' (use_tmp_file false)",
        "explain analyze copy (select 1) to '{db}' (use_tmp_file false)",
        "with c as (copy (select 1) to '{db}' (use_tmp_file false)) select 1",
        "from query($$with c as (copy (select 1) to '{db}' (use_tmp_file false)) select 1$$)",
        "with c as (copy (select 1) to '{db}.wal' (use_tmp_file false)) select 1",
        "with gone as (delete from stored.trials returning *) from gone",
        "from enable_logging(storage = 'file', storage_path = '{db}')",
        "install httpfs",
    ],
)
def test_nothing_changes_the_store(store, sql):
    before = {file: file.read_bytes() for file in store.path.parent.iterdir() if file.is_file()}
    with suppress(UserError):
        UserQuery(store, sql.format(db=store.path)).run()
    assert {file: file.read_bytes() for file in store.path.parent.iterdir() if file.is_file()} == before
    assert store.query("select count(*) from trials") == [(1,)]


def test_a_refusal_names_the_commands_that_do_write(store):
    with pytest.raises(UserError, match="runner label"):
        UserQuery(store, "delete from stored.trials").run()


@pytest.mark.parametrize(
    "sql", ["describe trials", "pivot calls on action using count(*);", "from tags -- all"]
)
def test_other_kinds_of_query_run(store, sql):
    assert UserQuery(store, sql).run().rows


def test_a_slow_query_can_be_cancelled(store):
    query = UserQuery(store, "select sum(hash(range)) from range(1000000000000)")
    threading.Timer(0.3, query.cancel).start()
    with pytest.raises(UserError, match="cancelled"):
        query.run()


def test_a_limit_says_when_it_cut_the_result(store):
    result = UserQuery(store, "from range(5)").run(limit=2)
    assert (result.rows, result.truncated) == ([(0,), (1,)], True)


def test_a_strangers_text_stays_text_in_every_format(runner):
    query = "select message, 'nan'::double as n, 1 as n, now() is not null from steps where step = 3"
    [row] = json.loads(runner("sql", query, "--format", "json").stdout)
    assert list(row.values())[1:] == [None, 1, True]
    assert row["message"].endswith("\x07 [/bold] \x9b")
    table = runner("sql", query).stdout
    assert "[/bold]" in table
    assert not {"\x1b", "\x07", "\x9b"} & set(table)
    assert runner("sql", query, "--format", "csv").stdout.splitlines()[1].startswith("'=1+1")


def test_times_with_a_zone_can_be_selected(store):
    assert len(UserQuery(store, "select now(), current_date").run().rows) == 1


def test_stored_times_are_taken_as_utc_in_any_zone(runner):
    query = "select timestamp '2026-01-01 12:00' = timestamptz '2026-01-01 12:00+00'"
    assert runner("sql", query, "--format", "csv", env={"TZ": "Asia/Tokyo"}).stdout.split()[-1] == "True"
