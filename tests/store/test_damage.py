"""Whatever happens to a trial's files, the store keeps what it has, and labels stay with their run."""

import json
import os
import shutil

import pytest

from runner.files import write_sidecar
from runner.importing import import_paths
from runner.importing.copies import only_copies
from store.db.database import Store
from store.queries.trials import load_trial, load_trials
from store.records import Fork, Label, Role, Verdict
from store.sidecar import Sidecar
from store.writing.labels import save_label
from store.writing.saving import remove_jobs
from tests.jobs import write_trial
from tests.store.test_handling import RUNNING
from tests.store.test_identity import counts, either_identity, exported, label

HARMS = {
    "deleted": os.remove,
    "emptied": lambda file: os.truncate(file, 0),
    "cut": lambda file: os.truncate(file, file.stat().st_size // 2),
    "pointer": lambda file: file.write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:a\nsize 9\n"
    ),
}
SIDE_FILES = {
    "verifier/ctrf.json": json.dumps({"results": {"tests": [{"name": "t", "status": "failed"}]}}),
    "verifier/test-stdout.txt": "collected 1 item\nFAILED test_it.py::test_it - assert 1 == 2\n",
    "verifier/test-stderr.txt": "a warning",
    "verifier/reward.txt": "0",
    "verifier/failure_label.txt": "wrong_answer",
}
SIDECAR = Sidecar(
    "batch", "fast", Role.BRANCH, fork=Fork("e", "b", "clean", 0, "refresh", 2, None), setup={"seed": 7}
)


def whole_trial(folder, **more):
    write_trial(folder, **more)
    write_sidecar(folder, SIDECAR)
    config = {"trial_name": folder.name, "agent": {"model_name": "m"}, "environment": {"type": "docker"}}
    (folder / "verifier").mkdir(exist_ok=True)
    for name, text in (SIDE_FILES | {"config.json": json.dumps(config)}).items():
        (folder / name).write_text(text)
    return folder


def log(path, commands, ending=None, task="a"):
    """A trajectory on its own."""
    made = write_trial(path.parent / "made" / task, commands=commands, ending=ending)
    (made / "agent/trajectory.json").replace(path)
    shutil.rmtree(made.parent)
    return path


def labelled_commands(store):
    return store.query("select command from calls join labels using (trial_id) order by step")


@either_identity
@pytest.mark.parametrize("harm", HARMS)
def test_no_damage_to_any_file_changes_the_trial(store, tmp_path, id, harm):
    files = [*SIDE_FILES, "stepgrid.json", "config.json", "result.json", "agent/trajectory.json"]
    for number in range(len(files)):
        whole_trial(tmp_path / f"job/{number:02}", id=id and f"{id}{number}")
    import_paths(store, [tmp_path / "job"])
    before = list(load_trials(store, range(1, 99)))
    assert (len(before), only_copies(store, [1])) == (len(files), 0)
    for number, name in enumerate(files):
        HARMS[harm](tmp_path / f"job/{number:02}" / name)
    account = import_paths(store, [tmp_path / "job"])
    assert list(load_trials(store, range(1, 99))) == before
    assert ["was kept" in problem.cause for problem in account.problems] == [True] * len(files)
    assert only_copies(store, [1]) == len(files)


@pytest.mark.parametrize("harm", HARMS)
def test_a_trial_that_finishes_while_a_file_is_damaged_has_both(store, tmp_path, harm):
    folder = write_trial(tmp_path / "job/a", **RUNNING)
    write_sidecar(folder, SIDECAR)
    import_paths(store, [folder])
    write_trial(folder, id="1")
    HARMS[harm](folder / "stepgrid.json")
    import_paths(store, [folder])
    trial = load_trial(store, 1).trial
    assert (trial.reward, len(trial.steps), trial.job.key) == (0, 3, "batch")
    assert (trial.variant, trial.role, trial.setup, trial.fork) == (
        "fast",
        "branch",
        {"seed": 7},
        SIDECAR.fork,
    )


@pytest.mark.parametrize("harm", HARMS)
def test_a_result_that_arrives_after_the_log_was_lost_joins_the_stored_steps(store, tmp_path, harm):
    import_paths(store, [folder := write_trial(tmp_path / "job/a", **RUNNING)])
    write_trial(folder, id="1")
    HARMS[harm](folder / "agent/trajectory.json")
    import_paths(store, [folder])
    assert store.query("select outcome, n_steps, command from trials join calls using (trial_id)") == [
        ("failed", 2, "ls")
    ]


def test_a_half_copied_trial_is_completed_file_by_file(store, tmp_path):
    folder = whole_trial(tmp_path / "job/a", id="1")
    import_paths(fresh := Store(tmp_path / "fresh.duckdb", create=True), [folder])
    late = {folder / name: (folder / name).read_bytes() for name in (*reversed(SIDE_FILES), "stepgrid.json")}
    for file in late:
        file.unlink()
    for file, content in late.items():
        import_paths(store, [folder])
        file.write_bytes(content)
    assert import_paths(store, [folder]).problems == []
    assert load_trial(store, 1).trial == load_trial(fresh, 1).trial


def test_a_trial_that_was_graded_again_takes_the_new_verdict(store, tmp_path):
    import_paths(store, [folder := whole_trial(tmp_path / "job/a", id="1")])
    whole_trial(folder, id="1", reward=1)
    (folder / "verifier/test-stdout.txt").write_text("ok")
    assert counts(import_paths(store, [folder])) == (0, 1, 0)
    assert store.query("select outcome, output from trials, verifiers") == [("passed", "ok\na warning")]


@pytest.mark.parametrize(
    "second",
    [{"task": "b"}, {"commands": ["pwd"]}, {"ending": "Failed."}, {"commands": ["ls", "pwd", "id"]}],
    ids=str,
)
def test_a_run_saved_over_another_is_another_trial(store, tmp_path, second):
    first = {"commands": ["ls"], "ending": "Done."}
    import_paths(store, [file := log(tmp_path / "out/trajectory.json", **first)])
    label(store)
    assert counts(import_paths(store, [log(file, **first | second)])) == (1, 0, 0)
    assert only_copies(store, [1]) == 1
    assert import_paths(store, [log(file, **first)]).new == 0
    assert store.query("select trial_id from trials order by 1") == [(1,), (2,)]
    assert store.query("select trial_id from labels") == [(1,)]


@pytest.mark.parametrize("place", ["live/run.json", "archive/run.json", "archive/renamed.json"])
def test_a_log_that_grew_is_the_same_trial_wherever_it_went(store, tmp_path, place):
    import_paths(store, [file := log(tmp_path / "live/run.json", ["ls"])])
    seen = load_trial(store, 1).trial
    file.unlink()
    assert counts(import_paths(store, [log(tmp_path / place, ["ls", "pwd"], "Done.")])) == (0, 1, 0)
    save_label(store, Label(seen.key, seen.digest, Verdict.ADD, "mine"))
    assert labelled_commands(store) == [("ls",), ("pwd",)]


def test_a_run_that_only_begins_like_another_is_its_own(store, tmp_path):
    import_paths(store, [log(tmp_path / "one/run.json", ["ls"])])
    assert import_paths(store, [log(tmp_path / "two/run.json", ["ls", "pwd"])]).new == 1


def test_a_removed_runs_labels_do_not_go_to_the_next_at_its_path(store, tmp_path):
    import_paths(store, [file := log(tmp_path / "out/run.json", ["ls"])])
    label(store)
    remove_jobs(store, [1])
    import_paths(store, [log(file, ["pwd"])])
    assert labelled_commands(store) == []
    import_paths(store, [log(tmp_path / "backup/run.json", ["ls"])])
    assert labelled_commands(store) == [("ls",)]


@pytest.mark.parametrize("again", [RUNNING, {"id": "1"}], ids=["running", "finished"])
def test_a_killed_runs_labels_do_not_go_to_its_second_try(store, tmp_path, again):
    import_paths(store, [folder := write_trial(tmp_path / "job/a", **RUNNING)])
    label(store)
    import_paths(store, [write_trial(folder, commands=["pwd", "id"], **again)])
    assert store.query("select command from calls order by step") == [("pwd",), ("id",)]
    assert labelled_commands(store) == []


def test_a_real_trial_keeps_its_labels_when_its_trajectory_replaces_its_console_log(store, tmp_path, shared):
    whole = shared / "corpus/harbor/claude-code-kimi/fix-git__cCozJVA"
    late = shutil.ignore_patterns("trajectory.json", "result.json")
    import_paths(store, [folder := shutil.copytree(whole, tmp_path / "job/a", ignore=late)])
    label(store)
    assert counts(import_paths(store, [shutil.copytree(whole, folder, dirs_exist_ok=True)])) == (0, 1, 0)
    assert store.query("select running from trials join labels using (trial_id)") == [(False,)]


def test_a_whole_copy_elsewhere_spares_the_question_and_an_export_does_not(store, tmp_path):
    folder = whole_trial(tmp_path / "job/a", id="1")
    import_paths(store, [folder])
    import_paths(store, [exported(store, tmp_path / "out"), shutil.copytree(folder, tmp_path / "copy/a")])
    shutil.rmtree(folder)
    assert only_copies(store, [1]) == 0
    for file in [path for path in (tmp_path / "copy").rglob("*") if path.is_file()]:
        file.unlink()
    assert only_copies(store, [1]) == 1
