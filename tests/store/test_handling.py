"""What people do to jobs between two imports."""

import json
import shutil

import pytest

from runner.importing import import_paths
from store.queries.names import find_job
from tests.jobs import write_trial
from tests.store.test_identity import counts, either_identity, exported, label, labelled

CANCELLED = {"reward": None, "exception_info": {"exception_type": "CancelledError"}}
RUNNING = {"ending": None, "finished": False}


def job(folder, id="j"):
    folder.mkdir(parents=True)
    (folder / "result.json").write_text(json.dumps({"id": id, "n_total_trials": 1, "stats": {}}))
    return folder


def test_a_cancelled_trial_gives_way_as_soon_as_it_runs_again(store, tmp_path):
    folder = write_trial(job(tmp_path / "job") / "a", id="first", **CANCELLED)
    import_paths(store, [folder])
    shutil.rmtree(folder)
    assert import_paths(store, [write_trial(folder, **RUNNING)]).problems == []
    assert store.query("select running, exception from trials") == [(True, None)]
    import_paths(store, [write_trial(folder, id="second")])
    assert store.query("select key from trials") == [("second",)]


def test_a_cancelled_trial_that_lost_its_result_is_kept(store, tmp_path):
    folder = write_trial(job(tmp_path / "job") / "a", id="first", **CANCELLED)
    import_paths(store, [folder])
    (folder / "result.json").unlink()
    import_paths(store, [folder])
    assert store.query("select key from trials") == [("first",)]


def test_a_job_that_harbor_resumed_holds_each_attempt_once(store, tmp_path):
    folder = job(tmp_path / "job")
    write_trial(folder / "sort__killed", **RUNNING)
    write_trial(folder / "sort__cancelled", id="1", **CANCELLED)
    write_trial(folder / "sort__scored", id="2")
    write_trial(folder / "grep__deleted", id="3", **CANCELLED)
    import_paths(store, [folder])
    for trial in folder.glob("*__*"):
        shutil.rmtree(trial)
    for number in range(3):
        write_trial(folder / f"sort__{number}", id=f"again-{number}")
    import_paths(store, [folder])
    assert store.query("select list(key order by key) from trials") == [
        (["2", "3", "again-0", "again-1", "again-2"],)
    ]


def test_an_errored_trial_outlives_its_folder_as_the_job_goes_on(store, tmp_path):
    crashed = {"reward": None, "exception_info": {"exception_type": "RuntimeError"}}
    import_paths(store, [first := write_trial(job(tmp_path / "job") / "sort__a", id="1", **crashed)])
    shutil.rmtree(first)
    import_paths(store, [write_trial(tmp_path / "job/sort__b", id="2")])
    assert store.query("select key from trials order by 1") == [("1",), ("2",)]


def test_another_job_in_the_same_folder_resumes_nothing(store, tmp_path):
    import_paths(store, [write_trial(job(tmp_path / "job") / "sort__a", id="1", **CANCELLED)])
    shutil.rmtree(tmp_path / "job")
    import_paths(store, [write_trial(job(tmp_path / "job", "other") / "sort__b", id="2")])
    assert store.query("select n_trials from jobs") == [(1,), (1,)]


def test_a_trial_seen_running_is_itself_when_it_turns_up_finished_elsewhere(store, tmp_path):
    folder = write_trial(job(tmp_path / "scratch") / "a", **RUNNING)
    import_paths(store, [folder])
    label(store)
    write_trial(folder, id="1")
    (tmp_path / "scratch").rename(tmp_path / "archive")
    assert counts(import_paths(store, [tmp_path / "archive"])) == (0, 1, 0)
    assert store.query("select job, outcome from trials") == [("archive", "failed")]
    assert labelled(store) == [(str(tmp_path / "archive/a"),)]


@pytest.mark.parametrize("order", [("job", "copy"), ("copy", "job")])
def test_a_copy_made_while_the_job_ran_adds_no_trial(store, tmp_path, order):
    write_trial(job(tmp_path / "copy") / "a", **RUNNING)
    write_trial(job(tmp_path / "job") / "a", id="1")
    for name in order:
        assert import_paths(store, [tmp_path / name]).problems == []
    assert store.query("select key, path from trials") == [("1", str(tmp_path / "job/a"))]


@either_identity
@pytest.mark.parametrize("imports", [["."], ["old", "latest"], ["latest", "old"]], ids=str)
def test_a_job_put_aside_for_another_of_its_name_keeps_its_labels(store, tmp_path, id, imports):
    write_trial(job(tmp_path / "latest") / "a", id=id)
    import_paths(store, [tmp_path])
    label(store)
    (tmp_path / "latest").rename(tmp_path / "old")
    write_trial(job(tmp_path / "latest", "next") / "a", id=id and "next", commands=["pwd", "ls"])
    for name in imports:
        import_paths(store, [tmp_path / name])
    assert store.query("select job, n_steps from trials order by job") == [("latest", 4), ("old", 3)]
    assert labelled(store) == [(str(tmp_path / "old/a"),)]
    assert find_job(store, "old") != find_job(store, "latest")
    assert counts(import_paths(store, [tmp_path])) == (0, 0, 2)


@either_identity
def test_a_checkout_with_other_line_ends_is_the_same_trial(store, tmp_path, id):
    folder = write_trial(tmp_path / "job/a", id=id)
    for file in folder.rglob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()), indent=1))
    import_paths(store, [folder])
    for file in folder.rglob("*.json"):
        file.write_text(file.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    account = import_paths(store, [(tmp_path / "job").rename(tmp_path / "clone")])
    assert (counts(account), account.problems) == ((0, 1, 0), [])


def test_a_given_window_survives_a_move_and_can_be_given_through_a_copy(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", id="1")], 8000)
    import_paths(store, [(tmp_path / "job").rename(tmp_path / "moved")])
    assert store.query("select context_window from trials") == [(8000,)]
    account = import_paths(store, [shutil.copytree(tmp_path / "moved", tmp_path / "copy")], 9000)
    assert (counts(account), store.query("select context_window from trials")) == ((0, 1, 0), [(9000,)])


@pytest.mark.parametrize("log", ["agent/sessions/projects/app/run.json", "steps/one/agent/trajectory.json"])
def test_a_log_that_arrives_before_its_trial_or_is_named_beside_it_is_no_trial(store, tmp_path, log):
    whole, file = write_trial(tmp_path / "whole/a"), tmp_path / "job/a" / log
    file.parent.mkdir(parents=True)
    shutil.copy(whole / "agent/trajectory.json", file)
    assert import_paths(store, [tmp_path / "job"]).new == 1
    shutil.copytree(whole, tmp_path / "job/a", dirs_exist_ok=True)
    import_paths(store, [tmp_path / "job", file])
    assert store.query("select path from trials") == [(str(tmp_path / "job/a"),)]


def test_an_export_does_not_replace_another_run_at_its_originals_path(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", commands=["ls", "pwd"])])
    export = exported(store, tmp_path / "out")
    import_paths(store, [write_trial(tmp_path / "job/a", reward=1)])
    import_paths(store, [export])
    assert store.query("select outcome from trials order by 1") == [("failed",), ("passed",)]


def test_verifier_output_that_arrives_late_is_an_update(store, tmp_path):
    folder = write_trial(tmp_path / "job/a", id="1")
    import_paths(store, [folder])
    (folder / "verifier").mkdir()
    (folder / "verifier/test-stdout.txt").write_text("1 failed")
    assert counts(import_paths(store, [folder])) == (0, 1, 0)


def test_other_files_named_by_a_glob_are_problems_and_no_trials(store, tmp_path):
    folder = write_trial(tmp_path / "all/job/a")
    shutil.make_archive(tmp_path / "all/job", "zip", folder.parent)
    (tmp_path / "all/README.md").write_text("Notes")
    (tmp_path / "all/saved").write_text((folder / "agent/trajectory.json").read_text())
    (tmp_path / "all/zz-loop").symlink_to("zz-loop")
    account = import_paths(store, sorted((tmp_path / "all").iterdir()))
    assert [problem.cause[:10] for problem in account.problems] == ["not a traj", "Too many l"]
    assert store.query("select name from trials order by name") == [("a",), ("saved",)]


def test_a_macs_attribute_files_are_no_logs(store, tmp_path):
    folder = write_trial(tmp_path / "job/a")
    (folder / "agent/trajectory.json").unlink()
    (folder / "agent/._run.traj.json").write_bytes(b"\0\5\x16\7Mac OS X")
    assert import_paths(store, [folder]).problems == []


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        (
            "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
            "a Git LFS pointer; `git lfs pull` fetches the file",
        ),
        (
            json.dumps(
                {
                    "steps": [
                        {
                            "observation": {
                                "results": [{"subagent_trajectory_ref": [{"trajectory_path": name}]}]
                            }
                        }
                        for name in "aabcde"
                    ]
                }
            ),
            "refers to a, b, c and 2 more, which are missing",
        ),
    ],
    ids=["pointer", "references"],
)
def test_what_a_download_left_behind_is_named_once(store, tmp_path, written, cause):
    folder = write_trial(tmp_path / "job/a")
    (folder / "agent/trajectory.json").write_text(written)
    assert import_paths(store, [folder]).problems[0].cause == f"agent/trajectory.json: {cause}"


def timed(folder, minute):
    file = folder / "agent/trajectory.json"
    document = json.loads(file.read_text())
    for second, step in enumerate(document["steps"]):
        step["timestamp"] = f"2026-05-01T10:{minute:02}:{second:02}Z"
    file.write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize("retry", [RUNNING, {"id": "1"}], ids=["running", "finished"])
@pytest.mark.parametrize("commands", [["ls"], ["ls", "pwd"]])
def test_a_killed_trials_label_does_not_pass_to_a_retry_in_its_folder(store, tmp_path, retry, commands):
    folder = timed(write_trial(job(tmp_path / "job") / "a", **RUNNING), 0)
    import_paths(store, [folder])
    label(store)
    import_paths(store, [timed(write_trial(folder, commands=commands, **retry), 30)])
    assert (store.query("select trial_id from trials"), labelled(store)) == ([(2,)], [])


def test_a_killed_trials_label_does_not_pass_to_a_retry_of_another_name(store, tmp_path):
    killed = write_trial(job(tmp_path / "job") / "sort__a", **RUNNING)
    import_paths(store, [killed])
    label(store)
    retry = write_trial(killed, id="1").rename(tmp_path / "job/sort__b")
    for file in retry.glob("*.json"):
        file.write_text(file.read_text().replace("sort__a", "sort__b"))
    import_paths(store, [retry])
    assert (store.query("select name from trials"), labelled(store)) == ([("sort__b",)], [])


def test_a_result_in_another_time_zone_makes_no_retry(store, tmp_path):
    folder = timed(write_trial(job(tmp_path / "job") / "a", **RUNNING), 0)
    import_paths(store, [folder])
    label(store)
    import_paths(store, [timed(write_trial(folder, id="1", started_at="2026-05-01T18:00:00"), 0)])
    assert labelled(store) == [(str(folder),)]
