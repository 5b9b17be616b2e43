import shutil

import pytest

from runner.importing import import_paths
from store.readers import archives, discovery, tree
from store.writing.saving import remove_trial_at
from tests.store.readers.support import USER, atif, save, says, trial_folder


@pytest.fixture
def archive(tmp_path):
    for name in "ab":
        trial_folder(tmp_path / "plain/job" / name, atif(USER, says(name)), id=name)
    shutil.make_archive(tmp_path / "runs/job", "gztar", tmp_path / "plain")
    return tmp_path / "runs/job.tar.gz"


def counts(account):
    return account.new, account.updated, account.unchanged, len(account.problems)


def test_an_unchanged_archive_is_not_opened_again(store, archive, monkeypatch):
    assert counts(import_paths(store, [archive.parent])) == (2, 0, 0, 0)
    tree._archive.cache_clear()
    discovery._opened.cache_clear()
    monkeypatch.delattr(archives.Archive, "load")
    assert counts(import_paths(store, [archive.parent])) == (0, 0, 2, 0)
    assert counts(import_paths(store, [archive / "job/a"])) == (0, 0, 1, 0)


def test_a_trial_that_the_store_lacks_is_read_from_its_archive(store, archive):
    import_paths(store, [archive])
    remove_trial_at(store, archive / "job/a")
    assert counts(import_paths(store, [archive])) == (1, 0, 1, 0)


def test_an_archive_and_its_folder_are_the_same_trials(store, archive, tmp_path):
    for path in (archive, tmp_path / "plain", archive):
        import_paths(store, [path])
        assert store.query("select path from trials order by 1") == [(f"{archive}/job/{n}",) for n in "ab"]


def test_what_was_skipped_is_in_the_account(store, archive):
    archive.write_bytes(archive.read_bytes()[:30])
    pointer = save(archive.with_name("run.jsonl"), "version https://git-lfs.github.com/spec/v1\n")
    account = import_paths(store, [archive.parent])
    assert [problem.path for problem in account.problems] == [str(archive), str(pointer)]
