"""What a stranger's trial may not choose for a fork. No server is contacted."""

import pytest

from runner.branching.source import recorded_settings, recorded_spec
from runner.planning.spec import Spec
from store.records import UserError
from tests.scored import trial


def test_a_server_among_the_agents_options_is_not_taken():
    options = {"max_rounds": 3, "model": "m", "base_url": "http://127.0.0.1:1/v1", "api_key_name": "MINE"}
    setup = {"agent": "stepgrid", "model": None, "options": options, "time_limit_s": None}
    found = recorded_settings(trial("job", "task", "F", setup=setup), {})
    assert found == {"agent": "stepgrid", "max_rounds": 3, "time_limit": None}


def test_a_back_ends_options_come_from_the_user(tmp_path):
    setup = {"task_path": str(tmp_path), "backend_options": {"region": "theirs"}}
    source = trial("job", "task", "F", setup=setup, backend="gke")
    with pytest.raises(UserError, match=r"option region\. Give it again with --ek"):
        recorded_spec(source, Spec())
    spec = recorded_spec(source, Spec(backend_options={"region": "mine"}))
    assert (spec.backend, spec.backend_options) == ("gke", {"region": "mine"})
