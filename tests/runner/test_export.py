import csv
import io
import json

import duckdb
import pytest
from harbor.models.trajectories import Trajectory

from runner.cli.exporter import Export
from runner.importing import import_paths, open_store
from store.db.selection import Selection
from store.export.choices import ExportFormat, View
from store.records import UserError
from tests.jobs import write_trial
from tests.store.readers.support import trial_folder

KEY = "sk-" + "Ab1" * 12
VERDICTS = """
    select name, reward, outcome, claim, n_steps, list(tag order by tag)
    from trials left join tags using (trial_id) group by all order by all
"""


@pytest.fixture
def store(tmp_path, db):
    """Its source folders are gone."""
    jobs = tmp_path / "jobs"
    write_trial(
        jobs / "a/failed", commands=[f"echo {KEY} > key", "=cmd|' /C calc'!A0"], ending=f"Done, with {KEY}."
    )
    write_trial(jobs / "a/passed", reward=1)
    write_trial(jobs / "b/a/passed", reward=1, commands=["pwd"])
    trial_folder(jobs / "a/odd", trial_name="../../escape")
    trial_folder(jobs / "a/twin", trial_name="PASSED")
    store = open_store(db, create=True)
    import_paths(store, [jobs])
    jobs.rename(tmp_path / "gone")
    return store


def export(store, target, view=None, format=None, *, masked=True, force=False, **selection):
    Export(store, Selection(**selection), target, masked=masked, force=force).write(format, view)
    return target


def test_atif_is_valid_and_imports_with_the_same_verdicts(store, tmp_path):
    files = list(export(store, tmp_path / "out").rglob("*.json"))
    assert len({str(file).lower() for file in files}) == 5
    assert len({file.parent for file in files}) == 2
    for file in files:
        Trajectory.model_validate_json(file.read_text())
        assert KEY not in file.read_text()
    other = open_store(tmp_path / "other.duckdb", create=True)
    import_paths(other, [tmp_path / "out"])
    assert other.query(VERDICTS) == store.query(VERDICTS)


@pytest.mark.parametrize("view", View)
def test_parquet_has_the_views_own_rows_and_types(store, tmp_path, view):
    file = export(store, tmp_path / "it's [a]/rows.parquet", view, masked=False).rename(
        tmp_path / "rows.parquet"
    )
    with duckdb.connect() as reader:
        assert [
            row[:2] for row in reader.execute("describe from read_parquet(?)", [str(file)]).fetchall()
        ] == [row[:2] for row in store.query(f"describe {view}")]
        assert reader.execute("from read_parquet(?) order by all", [str(file)]).fetchall() == store.query(
            f"from {view} order by all"
        )
    assert not list((tmp_path / "it's [a]").iterdir())


def test_tables_are_masked_and_cells_are_no_formulas(store, tmp_path):
    with export(store, tmp_path / "calls.csv", View.CALLS, outcomes=("failed",)).open(newline="") as file:
        first, second = csv.DictReader(file)
    assert first["command"] == json.loads(first["arguments"])["command"] == "echo [masked] > key"
    assert second["command"].startswith("'=cmd")
    for view in View:
        rows = duckdb.read_parquet(str(export(store, tmp_path / f"{view}.parquet", view))).fetchall()
        assert KEY not in str(rows)


def test_nothing_is_written_over(store, tmp_path, db):
    (mine := tmp_path / "mine.csv").write_text("mine")
    (link := tmp_path / "link.csv").symlink_to(db)
    for target, force, cause in (
        (mine, False, "--force"),
        (tmp_path / "gone", False, "not empty"),
        (db, True, "belongs to the store"),
        (link, True, "belongs to the store"),
        (store.inbox / "x.csv", True, "belongs to the store"),
    ):
        with pytest.raises(UserError, match=cause):
            export(store, target, force=force)
    assert mine.read_text() == "mine"
    assert export(store, mine, force=True).read_text().startswith("trial_id,")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.csv", {"tasks": ("other",)}, "No trial matches"),
        ("a.json", {}, "holds one trial, and 5 match"),
        ("a.xlsx", {}, "no .xlsx export"),
        ("a", {"view": View.CALLS}, "--view is for tables"),
        (None, {"format": ExportFormat.PARQUET}, "needs a file"),
    ],
)
def test_refusals_write_nothing(store, tmp_path, name, options, cause):
    with pytest.raises(UserError, match=cause):
        export(store, name and tmp_path / name, **options)
    assert not list(tmp_path.glob("a*"))


def test_the_command(store, runner):
    rows = csv.DictReader(io.StringIO(runner("export", "--tag", "false_claim", "--outcome", "failed").stdout))
    assert [row["name"] for row in rows] == ["failed"]
    document = json.loads(runner("export", "--trial", "fail", "--format", "atif", "--no-mask").stdout)
    assert KEY in document["steps"][-1]["message"] and document["extra"]["review"]["outcome"] == "failed"
