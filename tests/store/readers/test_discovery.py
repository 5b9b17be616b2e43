import os
import pickle

import pytest

from store.readers import discover, read
from store.records import UserError
from tests.store.readers.support import USER, atif, read_all, read_one, save, says, trial_folder

RUN = atif(USER, says("Done."))


def names(*paths):
    return sorted(trial.name for trial in read_all(*paths))


def test_trials_at_any_depth_and_nothing_else(tmp_path):
    trial_folder(tmp_path / "a/b/job/one", RUN)
    trial_folder(tmp_path / "a/b/job/crashed")
    save(tmp_path / "a/b/job/one/artifacts/copy/run.json", RUN)
    save(tmp_path / "a/b/job/result.json", '{"id": "cut o')
    save(tmp_path / "a/bare.json", RUN)
    save(tmp_path / "a/empty.traj", "")
    save(tmp_path / "project/package.json", {"name": "x", "steps": []})
    save(tmp_path / "project/config.json", {"debug": True})
    save(tmp_path / "project/agent/main.py", "")
    save(tmp_path / "project/data.jsonl", '{"type": "user"}\n')
    save(tmp_path / "project/node_modules/x/run.json", RUN)
    save(tmp_path / "scores/result.json", {"accuracy": 1})
    os.mkfifo(tmp_path / "pipe.json")
    assert names(tmp_path) == ["bare", "crashed", "empty", "one"]


def test_overlapping_paths_give_each_trial_once(tmp_path):
    folder = trial_folder(tmp_path / "job/one", RUN)
    job_result = save(tmp_path / "job/result.json", {"id": "j", "stats": {}})
    for path in (folder / "agent/trajectory.json", folder / "result.json", folder / "agent"):
        assert read_one(path).path == str(folder)
    assert names(tmp_path, folder, job_result, folder / "result.json") == ["one"]


def test_a_continuation_is_no_trial_of_its_own_even_in_a_loop(tmp_path):
    first = save(tmp_path / "z.json", RUN | {"continued_trajectory_ref": "a.json"})
    second = save(tmp_path / "a.json", RUN)
    assert names(tmp_path) == names(second, first) == ["z"]
    save(second, RUN | {"continued_trajectory_ref": "z.json"})
    assert "loop" in read_one(tmp_path).problem


def test_links_lead_only_to_trials_and_jobs(tmp_path):
    trial_folder(tmp_path / "elsewhere/one", RUN)
    save(tmp_path / "elsewhere/private.json", RUN)
    (root := tmp_path / "root").mkdir()
    for name, target in (("picked", tmp_path / "elsewhere/one"), ("stray", tmp_path), ("loop", root)):
        (root / name).symlink_to(target)
    assert names(root) == ["one"]


@pytest.mark.parametrize(
    ("written", "cause"), [('{"a": 1}', "not a trajectory"), ("", "empty"), ("{", "cut off")]
)
def test_a_named_file_that_is_no_trajectory(tmp_path, written, cause):
    file, skipped = save(tmp_path / "notes.json", written), {}
    assert not list(discover([file], skipped.__setitem__))
    assert cause in skipped[str(file)]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(UserError, match="nowhere: no such file"):
        list(discover([tmp_path / "nowhere"]))


def test_a_trial_that_vanishes_before_it_is_read(tmp_path):
    file = save(tmp_path / "run.json", RUN)
    [found] = discover([file])
    file.unlink()
    assert read(pickle.loads(pickle.dumps(found))).problem == "run.json: no such file"


def test_the_stamp_changes_with_all_that_is_read(tmp_path):
    folder = trial_folder(tmp_path / "job/one", RUN)
    stamps = [next(discover([tmp_path])).stamp]
    for name in (
        "agent/trajectory.json",
        "agent/sub/more.json",
        "agent/claude-code.txt",
        "verifier/reward.txt",
        "stepgrid.json",
        "steps/a/agent/trajectory.json",
    ):
        save(folder / name, "{}")
        stamps.append(next(discover([tmp_path])).stamp)
    save(tmp_path / "job/result.json", {"id": "j", "stats": {}})
    stamps.append(next(discover([tmp_path])).stamp)
    assert len(set(stamps)) == len(stamps)

    save(folder / "trial.log", "noise")
    save(tmp_path / "job/result.json", {"id": "j", "stats": {"n_trials": 2}})
    assert next(discover([tmp_path])).stamp == stamps[-1]


def test_a_hugging_face_cache_reads_like_a_plain_copy(tmp_path):
    snapshot, blobs = tmp_path / "snapshots/abc", tmp_path / "blobs"
    trial_folder(snapshot / "job/a", atif(USER, says("one")), task_name="sort")
    save(snapshot / "loose/b.json", atif(USER, says("two")))
    plain = read_all(snapshot)
    blobs.mkdir()
    for number, file in enumerate(list(snapshot.rglob("*.json"))):
        file.symlink_to(os.path.relpath(file.rename(blobs / str(number)), file.parent))
    assert read_all(snapshot) == plain
    assert read_one(snapshot / "loose/b.json").name == "b"
