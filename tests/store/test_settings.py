"""A store's verdicts do not depend on what lies beside it, or on whether it can be written."""

import json
import shutil

import pytest

from runner.importing import import_paths, open_store
from store.records import Label, Verdict
from store.writing.labels import post_labels
from tests.jobs import write_trial
from tests.store.support import files_limited_to
from tests.store.test_migrations import in_file, unpack

SETTINGS = """# a private remark
pass_threshold = 0.8
context_windows.m = 9000
tools.hand_in = "finish"
programs.peek = "read"
"""
VERDICTS = "select outcome, action from trials join calls using (trial_id)"


def test_a_copy_keeps_its_verdicts_until_a_file_says_otherwise(store, tmp_path):
    (tmp_path / "stepgrid.toml").write_text(SETTINGS)
    import_paths(store, [write_trial(tmp_path / "job/a", reward=0.9, commands=["peek x"])])
    (theirs := tmp_path / "theirs").mkdir()
    copy = shutil.copy(store.path, theirs / "s.duckdb")
    before = copy.read_bytes()
    assert open_store(copy).query(VERDICTS) == [("passed", "read")]
    assert copy.read_bytes() == before
    assert b"private remark" not in before
    (theirs / "stepgrid.toml").touch()
    assert open_store(copy).query(VERDICTS) == [("failed", "execute")]


@pytest.mark.parametrize(("passed", "failed"), [(0.8, 0.7), (5, 3)])
def test_a_store_of_format_1_keeps_the_threshold_that_its_verdicts_show(tmp_path, passed, failed):
    old, outcomes = unpack(tmp_path), "select trial_id, outcome from trials order by 1"
    in_file(old, f"update stored.trials set reward = if(reward = 1, {passed}, {failed})")
    before = in_file(old, outcomes)
    assert open_store(old).query(outcomes) == before


def test_data_comes_out_of_a_full_disk_after_a_change_of_settings(store, tmp_path, runner):
    import_paths(store, [write_trial(tmp_path / "job/a", id="1", reward=0.9)])
    post_labels(store, [Label("1", None, Verdict.ADD, "waiting")])
    (tmp_path / "stepgrid.toml").write_text(SETTINGS)
    with files_limited_to(0):
        done = runner("sql", "select outcome from trials", "--format", "csv")
        assert (done.stdout.split(), "as they were last stored" in done.stderr) == (
            ["outcome", "failed"],
            True,
        )
        assert "bash" in runner("export", "--view", "calls").stdout
        assert json.loads(runner("label", "export").stdout)["tag"] == "waiting"
    assert open_store(store.path).query("select outcome from trials") == [("passed",)]
