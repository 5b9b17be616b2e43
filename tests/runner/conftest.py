import pytest

from tests.runner.cli.support import shell


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of one finished demo, and what the command printed. Tests that write use `restored`."""
    folder = tmp_path_factory.mktemp("demo")
    done = shell("runner demo", folder, STEPGRID_DB=str(folder / "mine.duckdb"))
    return folder / "demo", done
