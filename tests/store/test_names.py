import os

import pytest

from runner.importing import import_paths
from store.queries.names import Ambiguous, find_job, find_trial
from store.records import UserError
from tests.jobs import write_trial


@pytest.mark.parametrize("find", [find_job, find_trial])
def test_a_name_that_is_anothers_id_is_never_guessed(store, tmp_path, monkeypatch, find):
    for name in ("1", "b", "2"):
        import_paths(store, [write_trial(tmp_path / name / name)])
    with pytest.raises(Ambiguous, match=r"(?s)id:2 .*id:3 "):
        find(store, "2")
    assert [find(store, text) for text in ("1", "id:2", "3", "b")] == [1, 2, 3, 2]
    monkeypatch.chdir(tmp_path / "b")
    for text in ("", os.fsdecode(b"caf\xe9")):
        with pytest.raises(UserError, match="in the store matches"):
            find(store, text)
