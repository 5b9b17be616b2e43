import gc
import shutil

import pytest

from tests.tui.made_up import imported, write_nightly
from tui.widgets import footer


@pytest.fixture(autouse=True)
def lasting_messages(monkeypatch):
    """On a loaded machine, a message could pass before the test has read it."""
    monkeypatch.setattr(footer, "_SHOWN_S", 3600)


@pytest.fixture(autouse=True)
def collectable(monkeypatch):
    """The reviewer exempts itself from the collector, so each test's app and store would stay in memory."""
    monkeypatch.setattr(gc, "freeze", lambda: None)


@pytest.fixture(scope="session")
def nightly_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nightly")
    return imported(folder / "store.duckdb", write_nightly(folder)).path


@pytest.fixture
def nightly(nightly_once, db):
    """A store of this test's own, which holds the job of `made_up.write_nightly`."""
    return shutil.copy(nightly_once, db)
