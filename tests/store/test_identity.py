import json
import os
import shutil
from pathlib import Path

import pytest

from rules.settings import Settings
from runner.importing import import_paths
from store.db.database import Store
from store.db.selection import Selection
from store.export.trajectories import write_folder
from store.queries.names import find_job, find_trial
from store.queries.trials import load_trial, load_trials
from store.readers.tree import exists
from store.records import Job, Label, Source, Step, Trial, UserError, Verdict
from store.writing.labels import save_label
from store.writing.rows import Reading, rows_of
from store.writing.saving import remove_jobs, save
from tests.jobs import write_trial
from tests.reviewing import review

either_identity = pytest.mark.parametrize("id", ["0b0e", None], ids=["with an id", "without"])


def counts(account):
    return account.new, account.updated, account.unchanged


def label(store, trial_id=1):
    trial = load_trial(store, trial_id).trial
    assert save_label(store, Label(trial.key, trial.digest, Verdict.ADD, "mine"))


def labelled(store):
    return store.query("select path from tags join trials using (trial_id) where tag = 'mine'")


@either_identity
def test_importing_again_leaves_the_file_as_it_was(store, tmp_path, id):
    write_trial(tmp_path / "job/a", id=id)
    assert counts(import_paths(store, [tmp_path / "job"])) == (1, 0, 0)
    before = store.path.read_bytes()
    assert counts(import_paths(store, [tmp_path / "job", tmp_path / "job/a"])) == (0, 0, 1)
    assert store.path.read_bytes() == before


@either_identity
def test_a_trial_stays_itself_as_it_grows_and_finishes(store, tmp_path, id):
    folder = write_trial(tmp_path / "job/a", ending=None, finished=False)
    import_paths(store, [folder])
    label(store)
    write_trial(folder, commands=["ls", "pwd"], ending=None, finished=False)
    assert counts(import_paths(store, [folder])) == (0, 1, 0)
    write_trial(folder, id=id, commands=["ls", "pwd"])
    assert counts(import_paths(store, [folder])) == (0, 1, 0)
    assert store.query("select trial_id, n_steps, outcome from trials") == [(1, 4, "failed")]
    assert store.query("select count(*) from calls") == [(2,)]
    assert labelled(store) == [(str(folder),)]


@either_identity
def test_a_moved_job_keeps_its_trials_and_labels(store, tmp_path, id):
    write_trial(tmp_path / "old/a", id=id)
    import_paths(store, [tmp_path / "old"])
    label(store)
    (tmp_path / "old").rename(tmp_path / "new")
    import_paths(store, [tmp_path / "new"])
    assert labelled(store) == [(str(tmp_path / "new/a"),)]
    assert store.query("select name, n_trials from jobs") == [("new", 1)]


@either_identity
def test_a_copy_is_the_same_trial_and_is_found_at_its_path(store, tmp_path, id):
    write_trial(tmp_path / "job/a", id=id)
    shutil.copytree(tmp_path / "job", tmp_path / "copy")
    assert counts(import_paths(store, [tmp_path / "job", tmp_path / "copy"])) == (1, 0, 1)
    for name in ("job", "copy"):
        where, params = Selection(paths=(str(tmp_path / name),)).where()
        assert store.query(f"select trial_id from trials where {where}", params) == [(1,)]
    [(home,)] = store.query("select path from trials")
    shutil.rmtree(home)
    import_paths(store, [tmp_path])
    [(new_home,)] = store.query("select path from trials")
    assert Path(new_home).exists()


def test_a_copy_read_while_half_made_merges_with_its_original(store, tmp_path):
    write_trial(tmp_path / "job/a", id="1")
    write_trial(tmp_path / "copy/a", finished=False)
    import_paths(store, [tmp_path / "job"])
    import_paths(store, [tmp_path / "copy"])
    label(store, 2)
    write_trial(tmp_path / "copy/a", id="1")
    import_paths(store, [tmp_path / "copy"])
    assert store.query("select trial_id from trials") == [(1,)]
    assert labelled(store) == [(str(tmp_path / "job/a"),)]


def test_trials_that_begin_alike_part_when_they_differ(store, tmp_path):
    for job in "xy":
        write_trial(tmp_path / job / "a", ending=None, finished=False)
    import_paths(store, [tmp_path])
    for job in "xy":
        write_trial(tmp_path / job / "a", id=job, commands=["ls", f"cat {job}"])
    import_paths(store, [tmp_path])
    assert store.query("select job, n_steps from trials order by job") == [("x", 4), ("y", 4)]


def test_another_run_at_the_same_path_is_another_trial(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", id="first")])
    import_paths(store, [write_trial(tmp_path / "job/a", id="second", reward=1)])
    assert store.query("select key, outcome from trials order by key") == [
        ("first", "failed"),
        ("second", "passed"),
    ]


@either_identity
@pytest.mark.parametrize("file", ["agent/trajectory.json", "result.json"])
@pytest.mark.parametrize("harm", [os.remove, lambda file: os.truncate(file, 40)], ids=["deleted", "cut"])
def test_files_lost_since_take_nothing_from_the_store(store, tmp_path, id, file, harm):
    folder = write_trial(tmp_path / "job/a", id=id)
    import_paths(store, [folder])
    before = load_trial(store, 1)
    harm(folder / file)
    account = import_paths(store, [folder])
    assert "the stored trial was kept" in account.problems[0].cause
    assert store.query("select count(*) from trials") == [(1,)]
    assert load_trial(store, 1) == before


def test_a_rerun_takes_the_place_of_an_unscored_run(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", id="first", reward=None)])
    label(store)
    import_paths(store, [write_trial(tmp_path / "job/a", id="second")])
    assert store.query("select key from trials") == [("second",)]
    assert labelled(store) == []


def test_an_altered_copy_does_not_replace_the_trial(store, tmp_path):
    import_paths(store, [write_trial(tmp_path / "job/a", id="1", ending="The key is 123.")])
    shutil.rmtree(tmp_path / "job")
    import_paths(store, [write_trial(tmp_path / "export/a", id="1", ending="The key is masked.")])
    assert load_trial(store, 1).trial.steps[-1].message == "The key is 123."


def test_jobs_of_one_name_stay_apart_and_the_name_gives_the_choices(store, tmp_path):
    write_trial(tmp_path / "monday/nightly/a", id="1")
    write_trial(tmp_path / "tuesday/nightly/a", id="2")
    import_paths(store, [tmp_path])
    with pytest.raises(UserError, match=r"(?s)matches 2 jobs.*monday.*tuesday"):
        find_job(store, "nightly")
    with pytest.raises(UserError, match="matches 2 trials"):
        find_trial(store, "a")
    trial_id = find_trial(store, str(tmp_path / "tuesday/nightly/a"))
    assert load_trial(store, trial_id).job_id == find_job(store, str(tmp_path / "tuesday/nightly"))


def test_folders_that_carry_one_job_id_are_one_job(store, tmp_path):
    for shard in ("one", "two"):
        write_trial(tmp_path / shard / "a", id=shard)
        (tmp_path / shard / "result.json").write_text(
            json.dumps({"id": "job", "n_total_trials": 1, "stats": {}})
        )
    import_paths(store, [tmp_path])
    assert store.query("select n_trials from jobs") == [(2,)]


@either_identity
def test_labels_outlive_the_removal_of_their_job(store, tmp_path, id):
    folder = write_trial(tmp_path / "job/a", id=id)
    import_paths(store, [folder])
    label(store)
    assert remove_jobs(store, [find_job(store, "job")]) == 1
    for view in ("jobs", "trials", "steps", "calls", "tags"):
        assert store.query(f"from {view}") == []
    import_paths(store, [folder])
    assert labelled(store) == [(str(folder),)]


def test_remove_asks_before_it_drops_the_only_copy(runner, tmp_path):
    runner("import", write_trial(tmp_path / "job/a"))
    shutil.rmtree(tmp_path / "job")
    assert "only copy" in runner("remove", "job", ok=False).stderr
    assert "Removed 1 " in runner("remove", "job", "--yes").stderr


def test_a_folder_whose_name_is_not_utf8_is_imported_once(store, tmp_path):
    write_trial(tmp_path / "job/a").rename(tmp_path / "job" / os.fsdecode(b"caf\xe9"))
    first, second = (import_paths(store, [tmp_path / "job"]) for _ in range(2))
    assert (first.new, first.problems, second.unchanged) == (1, [], 1)


def exported(store, folder):
    write_folder(load_trials(store, range(1, 9)), folder, masked=True)
    return folder


@either_identity
@pytest.mark.parametrize("since", ["nothing", "deleted", "grown"])
def test_an_export_is_the_trial_that_it_came_from(store, tmp_path, id, since):
    folder = write_trial(tmp_path / "job/a", id=id, ending="API_KEY=hunter2hunter2")
    import_paths(store, [folder])
    export = exported(store, tmp_path / "out")
    if since == "deleted":
        shutil.rmtree(folder)
    elif since == "grown":
        import_paths(store, [write_trial(folder, id=id, commands=["ls", "pwd"])])
    before = load_trial(store, 1)
    for _ in range(2):
        account = import_paths(store, [export])
        assert (counts(account), account.problems) == ((0, 0, 1), [])
    assert load_trial(store, 1) == before


@either_identity
def test_an_export_takes_the_originals_labels_and_gives_way_to_it(store, tmp_path, id):
    folder = write_trial(tmp_path / "job/a", id=id, ending="API_KEY=hunter2hunter2")
    import_paths(store, [folder])
    label(store)
    theirs = Store(tmp_path / "theirs.duckdb", create=True)
    import_paths(theirs, [exported(store, tmp_path / "out")])
    save_label(theirs, load_trial(store, 1).labels[0])
    assert labelled(theirs) == [(str(tmp_path / "out/job/a.atif.json"),)]
    assert counts(import_paths(theirs, [folder])) == (0, 1, 0)
    assert load_trial(theirs, 1).trial == load_trial(store, 1).trial
    assert labelled(theirs) == [(str(folder),)]


def test_lines_of_one_file_are_trials_that_keep_their_ids_when_reordered(store, tmp_path):
    (source := tmp_path / "runs.jsonl").touch()

    def save_lines(*texts):
        trials = [
            Trial(
                f"{source}/{n}",
                text,
                Job("runs", str(source)),
                digest=text,
                steps=[Step(1, Source.USER, text)],
            )
            for n, text in enumerate(texts, 1)
        ]
        rows = [rows_of(t, review(t, Settings()), rules_version="", oracle_failed=False) for t in trials]
        save(store, [Reading(each, str(texts), 1) for each in rows])
        return store.query("select trial_id, name from trials order by 1")

    assert save_lines("a", "b") == [(1, "a"), (2, "b")]
    assert save_lines("c", "a", "b") == [(1, "a"), (2, "b"), (3, "c")]
    assert exists(f"{source}/1")
    source.unlink()
    assert not exists(f"{source}/1")
