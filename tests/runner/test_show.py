import csv
import io
import json

import pytest

from runner.cli.options import Format
from runner.cli.output import print_report
from runner.importing import import_paths, open_store
from runner.reports.trial import trial_report
from store.queries.trials import load_trial
from tests.store.readers.support import USER, atif, calls, save, says, trial_folder

LONG = "".join(f"line {number}\n" for number in range(50))


@pytest.fixture
def stored(tmp_path, db):
    run = atif(
        USER,
        calls(arguments={"command": "cat log"}, output=f"Exit code 1\n\x1b]0;title\x07[/bold]\n{LONG}"),
        calls("write", {"path": "/app/a.txt", "content": "one\ntwo\n"}, "Wrote /app/a.txt"),
        says("The task is complete."),
    )
    folder = trial_folder(tmp_path / "job/task__a", run)
    save(folder / "verifier/reward.txt", "1")
    save(folder / "verifier/test-stdout.txt", "FAILED t.py::a - assert 0")
    store = open_store(db, create=True)
    import_paths(store, [folder])
    return load_trial(store, store.query("select trial_id from trials")[0][0])


def shown(capsys, stored, step=None, format=Format.TABLE, full=False):
    print_report(trial_report(stored, step), format, full=full or step is not None)
    return capsys.readouterr().out


def test_the_verdict_the_tags_and_short_steps(stored, capsys):
    text = shown(capsys, stored)
    for expected in (
        "failed · reward 0",
        "reward.txt says 1",
        "false_claim · step 4",
        "$ │ cat log",
        "exit 1 │",
        "[/bold]",
        "45 more lines",
        "t.py::a",
    ):
        assert expected in text
    assert "\x1b" not in text and "\x07" not in text and "line 25" not in text
    assert "line 25" in shown(capsys, stored, full=True)


def test_one_step_in_full(stored, capsys):
    text = shown(capsys, stored, 2)
    assert "line 25" in text and "Step 3" not in text


def test_json_and_csv(stored, capsys):
    document = json.loads(shown(capsys, stored, format=Format.JSON))
    assert (document["outcome"], document["steps"][2]["calls"][0]["action"]) == ("failed", "write")
    rows = csv.DictReader(io.StringIO(shown(capsys, stored, format=Format.CSV)))
    assert [(row["step"], row["exit_code"]) for row in rows] == [("1", ""), ("2", "1"), ("3", ""), ("4", "")]


def test_the_command(stored, runner, tmp_path):
    assert "no step 9. The nearest is 4." in runner("show", "task", "--step", 9, ok=False).stderr
    assert "a.txt" in runner("show", "task", "--workspace").stdout
    runner("show", "task", "--workspace", "--into", "files")
    assert [file.read_text() for file in (tmp_path / "files").rglob("a.txt")] == ["one\ntwo\n"]


def test_the_count_of_steps_explains_a_gap_in_their_numbers(tmp_path, db, capsys):
    store = open_store(db, create=True)
    import_paths(store, [save(tmp_path / "a.json", atif(USER, calls(), calls(output="a"), says("Done.")))])
    assert store.query("select n_steps, last_step from trials") == [(3, 4)]
    assert "3 steps numbered to 4" in shown(capsys, load_trial(store, 1))
