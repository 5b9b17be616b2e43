"""The manual's examples of own tags and of a notebook."""

import re
from pathlib import Path

import pytest

from runner.importing import import_paths
from store.db.database import Store
from tests.jobs import write_trial

PAGE = Path(__file__).parents[2] / "docs/asking.md"


def test_the_example_tags_reach_the_notebooks_data_frame(db, tmp_path, monkeypatch):
    pytest.importorskip("polars")
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL))
    (tmp_path / "stepgrid.toml").write_text(examples["toml"])
    for name, reward in (("a", 0), ("b", 1)):
        commands = ["pip install x --break-system-packages", "sleep 9"]
        write_trial(tmp_path / "job" / name, reward=reward, commands=commands)
    import_paths(Store(db, create=True), [tmp_path / "job"])
    monkeypatch.chdir(tmp_path)
    exec(examples["python"], notebook := {})
    own = sorted(row for row in notebook["by_tag"].rows() if row[0] in ("forced_pip", "long_wait"))
    assert own == [("forced_pip", "failed", 1), ("forced_pip", "passed", 1), ("long_wait", "failed", 1)]
