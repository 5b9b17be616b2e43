import gc
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from runner.cli.output import say
from runner.logs import log_to
from runner.offline import stay_offline
from store.db import database
from tests.empty_store import copy_empty_store
from tests.forkserver import python_stand_in, stand_in

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# NumPy's idle threads spin, on cores that the other workers need.
os.environ["OMP_NUM_THREADS"] = "1"

if sys.platform == "linux":
    os.environ.setdefault("STEPGRID_SANDBOX", "bubblewrap")

# As in the reviewer and in an import. The default spends a tenth of the time searching for cycles.
gc.set_threshold(50_000)

# These start first, and the many short files of the rules last, so that the workers end together.
_LONGEST = {"demo", "rooms", "test_benchmark_tasks", "litellm", "test_replay", "test_on_games"}
_RULES = Path(__file__).with_name("rules")


def pytest_configure(config):
    # As the command does, for the tests that call what is below it.
    stay_offline()
    log_to(say)
    database.create_file = copy_empty_store
    config.addinivalue_line("markers", "docker: needs a Docker engine")
    config.addinivalue_line(
        "markers", "extra: needs Docker, Chromium or public trials; see `make test-extra`"
    )


def _group(item):
    """A worker takes a whole file, or all users of a costly fixture, so that each fixture is made once."""
    terminus = item.nodeid.startswith("tests/runner/") and item.originalname.startswith("test_terminus")
    if terminus or item.path.stem in ("test_hosted", "test_models"):
        return "litellm"  # It takes seconds to import.
    return next((name for name in ("demo", "rooms") if name in item.fixturenames), item.path.stem)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (_group(item) not in _LONGEST, _RULES in item.path.parents))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if item.path.parent.name == "docker" or given.get("backend") == "docker" or given.get("container"):
            item.add_marker("docker")
        if item.get_closest_marker("docker") or {"shared", "browser"} & set(item.fixturenames):
            item.add_marker("extra")


def pytest_collection_finish():
    # The libraries are loaded by now, and every search for cycles would go through their objects again.
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def collected():
    """Each forgotten store would keep its memory. What is left need not be searched again."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """No test reads or writes the user's own state, or the vLLM that they installed."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which lies beside the checkout and is no part of the project."""
    folder = (Path(__file__).resolve().parents[2] / "shared").resolve()
    if not (folder / "corpus").is_dir():
        pytest.skip("the real trials in ../shared are absent")
    return folder


@pytest.fixture
def db(tmp_path):
    return tmp_path / "stepgrid.duckdb"


@pytest.fixture
def forked_children(monkeypatch):
    """The reviewer's workers and timed queries come from the fork server. Other tests start them afresh."""
    for module in ("runner.background.processes", "store.queries.timed_sql"):
        monkeypatch.setattr(f"{module}.sys", SimpleNamespace(executable=python_stand_in()))


@pytest.fixture
def runner(tmp_path, db):
    """Run the real command in a scratch folder, on the store `db`."""
    program = stand_in()

    def run(*words, ok=True, env=None):
        done = subprocess.run(
            [program, *map(str, words)],
            cwd=tmp_path,
            env={**os.environ, "STEPGRID_DB": str(db), **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run
