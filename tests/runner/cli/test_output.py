import gc
import io
import json
import tracemalloc
from contextlib import redirect_stdout
from functools import partial

import pytest

from runner.cli.options import Format
from runner.cli.output import print_rows
from runner.importing import import_paths
from store.db.database import Store
from store.export.spreadsheet import write_csv
from store.queries.user_sql import UserQuery
from tests.jobs import write_trial


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Counter(io.TextIOBase):
    written = 0

    def write(self, text):
        self.written += len(text)


def test_csv_on_a_terminal_is_text_in_names_lists_and_objects():
    write_csv(screen := Terminal(), ["\x1b]0;a\x07"], [[["\x9b"]], [{"\u202e": 1}], [None]])
    assert screen.getvalue().splitlines() == ["␛]0;a␇", '"[""<U+009B>""]"', '"{""<U+202E>"": 1}"', '""']


@pytest.mark.parametrize("rows", [[], [(1, [2])], [(1, None), ("é", {"a": float("nan")})]])
def test_json_rows_make_one_array(capsys, rows):
    print_rows(["a", "b"], iter(rows), Format.JSON)
    assert [row["a"] for row in json.loads(capsys.readouterr().out)] == [row[0] for row in rows]


@pytest.mark.parametrize("format", [Format.CSV, Format.JSON])
def test_a_large_result_streams(db, monkeypatch, request, format):
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(700)  # Python's own, which `runner sql` leaves as it is.
    monkeypatch.setattr("store.queries.user_sql._HELD_BYTES", 2**18)
    rows = UserQuery(Store(db, create=True), "select repeat('x', 1000) from range(8000)").stream()
    columns = next(rows)
    tracemalloc.start()
    with redirect_stdout(Counter()) as out:
        print_rows(columns, rows, format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert out.written > 8_000_000 > 4 * peak


def test_a_usual_result_is_printed_with_the_store_free(db, tmp_path):
    store = Store(db, create=True)
    rows = UserQuery(store, "from range(5000)").stream()
    next(rows)
    assert import_paths(store, [write_trial(tmp_path / "job/a")]).new == 1


def test_names_are_utf8_under_an_ascii_locale(runner, tmp_path):
    ascii = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    runner("import", write_trial(tmp_path / "任务/é__a"), env=ascii)
    assert "任务" in runner("show", "é__a", env=ascii).stdout


def test_full_shows_the_whole_exception(runner, tmp_path):
    noise = "noise " * 2000
    info = {
        "exception_type": "E",
        "exception_message": f"{noise}CAUSE {noise}",
        "exception_traceback": "at f",
    }
    runner("import", write_trial(tmp_path / "job/a", exception_info=info))
    shown = runner("show", "a", "--full").stdout
    assert "CAUSE" in shown
    assert "traceback │ at f" in shown
