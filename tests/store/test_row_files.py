"""A file of rows that changes, or is copied, between imports."""

import shutil

import pytest

from runner.importing import import_paths
from runner.importing.copies import only_copies
from store.records import Label, Verdict
from store.writing.labels import save_label
from store.writing.typed_labels import checked
from tests.store.readers.rows import chat, row
from tests.store.readers.support import save, save_lines

ROWS = [row("a", trial=0), row("b"), row("b"), row("c", 1)]


@pytest.fixture
def file(store, tmp_path):
    import_paths(store, [file := save_lines(tmp_path / "big.jsonl", ROWS)])
    assert save_label(store, checked(store, Label("a__0", None, Verdict.ADD, "lazy")))
    return file


def state(store):
    labelled = store.query("select task from tags join trials using (trial_id) where tag = 'lazy'")
    return store.query("select name, n_trials from jobs order by job_id"), labelled


def test_growing_sorting_and_scoring_again_double_nothing(store, file):
    result = import_paths(store, [save_lines(file, [row("d"), *ROWS[::-1], row("b")])])
    assert (result.new, result.updated, result.unchanged, result.problems) == (2, 0, 4, [])
    result = import_paths(store, [save_lines(file, [ROWS[0] | {"reward": 1}, *ROWS[1:]])])
    assert (result.new, result.updated) == (0, 1)
    assert state(store) == ([("big", 6)], [("a",)])


def test_a_copy_is_the_same_job_even_grown_or_moved(store, file, tmp_path):
    import_paths(store, [save(tmp_path / "later.json", [row("d"), *ROWS])])
    assert state(store) == ([("big", 5)], [("a",)])
    import_paths(store, [moved := shutil.move(file, tmp_path / "moved.jsonl")])
    assert state(store) == ([("moved", 5)], [("a",)])
    assert only_copies(store, [1]) == 0
    moved.unlink()
    (tmp_path / "later.json").unlink()
    assert only_copies(store, [1]) == 5


def test_another_run_keeps_the_rows_that_happen_to_be_alike(store, file, tmp_path):
    import_paths(store, [save_lines(tmp_path / "small.jsonl", [*ROWS[:3], row("c", 0)])])
    others = [row(task, messages=chat("Another run.")) for task in "bbc"]
    import_paths(store, [save_lines(file, [ROWS[0], *others])])
    assert state(store) == ([("big", 4), ("small", 4), ("big", 4)], [("a",)])


def test_the_setting_maps_the_fields_of_rows_already_stored(store, tmp_path):
    file = save_lines(tmp_path / "odd.jsonl", [{"case": "a", "messages": chat(), "grade": 1}])
    assert "[rows]: reward" in import_paths(store, [file]).problems[0].cause
    store.path.with_name("stepgrid.toml").write_text('[rows]\nreward = "grade"\ntask = "case"\n')
    assert not import_paths(store, [file]).problems
    assert store.query("select task, outcome from trials") == [("a", "passed")]


def test_a_verdict_arrives_later_and_outlives_its_report(store, tmp_path):
    file = save_lines(tmp_path / "run/output.jsonl", [{"instance_id": "a__b-1", "messages": chat()}])
    import_paths(store, [file])
    report = save(tmp_path / "run/report.json", {"resolved_ids": ["a__b-1"]})
    import_paths(store, [file])
    report.unlink()
    import_paths(store, [file])
    assert store.query("select outcome from trials") == [("passed",)]


def test_a_rule_about_files_does_not_judge_a_chat(store, tmp_path):
    booked = chat("Booked.", "ok", "save_booking", '{"flight": "X1"}')
    import_paths(store, [save_lines(tmp_path / "rows.jsonl", [row("chat", messages=booked), row("shell")])])
    causes = store.query("select task, not_judged['one_shot'] from stored.trials order by task")
    assert causes == [("chat", "it is a conversation, with no shell or files"), ("shell", None)]
