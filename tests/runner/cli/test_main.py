"""What every command has in common, and the names that several of them take."""

import getpass
import json
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from runner.cli.main import app, main
from runner.files import write_whole
from runner.importing import import_paths
from store.db.database import Store
from tests.forkserver import INSTALLED
from tests.jobs import write_trial
from tests.runner.cli.support import shell

HEAVY = {"duckdb", "harbor", "numpy", "openai", "pydantic", "rich", "sklearn", "textual", "tree_sitter"}


@pytest.fixture
def store(tmp_path, db):
    for job in ("nights/first", "nights/second", "other"):
        write_trial(tmp_path / job / f"{Path(job).name}-trial", commands=["echo a > b"])
    import_paths(store := Store(db, create=True), [tmp_path])
    return store


def test_help_loads_no_heavy_library_and_cuts_no_line_short(runner):
    done = runner("--help", env={"PYTHONPROFILEIMPORTTIME": "1", "COLUMNS": "80"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded and not loaded & HEAVY
    assert not [line for line in done.stdout.splitlines()[1:] if line.endswith("...")]


@pytest.mark.parametrize("words", ["import", "fork", "label add", "router fit"])
def test_help_is_in_the_usual_notation(words):
    text = CliRunner().invoke(app, [*words.split(), "--help"]).stdout
    assert "Arguments:" in text and "default: stepgrid.duckdb]" in " ".join(text.split())
    assert not set("{}<>") & set(text) and text.count("[") == text.count("]")


def test_text_that_is_not_utf8_is_named(store, runner, tmp_path):
    assert "not valid UTF-8" in runner("show", "caf\udce9", ok=False).stderr
    assert "not UTF-8" in shell(r"printf 'select \351' | runner sql -", tmp_path, ok=False).stderr
    assert shell(r"printf '\357\273\277select 7' | runner sql -", tmp_path).stdout.split()[-1] == "7"


def test_a_file_that_holds_no_labels_gets_two_lines(store, runner, tmp_path):
    (tmp_path / "other.csv").write_text("a,b\n" * 100)
    assert len(runner("label", "import", "other.csv", ok=False).stderr.splitlines()) == 2


@pytest.mark.parametrize("price", ["nan,1", "1,-2"])
def test_a_price_that_no_limit_would_stop_is_refused(store, runner, price):
    assert "--price takes" in runner("ask", "-m", "tiny", f"--price={price}", ok=False).stderr


def test_a_report_is_written_through_a_link_as_an_export_is(store, runner, tmp_path):
    (tmp_path / "latest.md").symlink_to("night.md")
    runner("report", "-o", "latest.md")
    assert (tmp_path / "latest.md").is_symlink() and "other" in (tmp_path / "night.md").read_text()


def test_a_write_that_fails_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError):
        write_whole(tmp_path / "taken", b"text")
    assert not list(tmp_path.glob(".*"))


def test_show_loads_nothing_of_the_reviewer_or_a_batch(runner, store):
    done = runner("show", "other-trial", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in loaded and not loaded & {"harbor", "sklearn", "textual"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("runner sum", "summary"), ("runner label wi", "withdraw"), ("runner sql --format j", "json")],
)
def test_bash_completes(tmp_path, typed, offered):
    # The shell is known by the command's parent process, which a forked stand-in lacks.
    line = f"""{shlex.quote(str(INSTALLED))} --show-completion > script; . ./script
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}; _runner_completion runner; echo $COMPREPLY"""
    assert shell(line, tmp_path).stdout.split() == [offered]


@pytest.mark.parametrize(
    ("words", "cause", "command"),
    [
        ("show", "Missing argument 'TRIAL'", "runner show"),
        ("summery", "Did you mean 'summary'", "runner"),
        ("label claim 1 yes", "'yes' is not one of 'claimed'", "runner label claim"),
        ("batch tasks -k 0", "--n-attempts", "runner batch"),
    ],
)
def test_a_wrong_word_gets_two_lines(runner, words, cause, command):
    done = runner(*words.split(), ok=False)
    first, second = done.stderr.splitlines()
    assert first.startswith("error: ") and cause in first
    assert (done.returncode, second) == (2, f"See `{command} --help`.")


def test_a_group_alone_lists_its_commands(runner):
    assert runner("label", ok=False).stderr.startswith("Usage: runner label")


def test_a_closed_pipe_is_no_error_to_report(store, tmp_path):
    assert not shell("runner sql 'from jobs' | true", tmp_path).stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_an_error(store, tmp_path):
    [line] = shell("runner sql 'from jobs' > /dev/full", tmp_path, ok=False).stderr.splitlines()
    assert "No space left" in line


def test_a_user_with_no_name_can_label(store, db, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(getpass.os, "getuid", lambda: 43219876)
    monkeypatch.setattr(sys, "argv", ["runner", "label", "add", "1", "mine", "--db", str(db)])
    with pytest.raises(SystemExit) as ended:
        main()
    assert not ended.value.code
    assert store.query("select author from labels") == [("uid-43219876",)]


def test_a_folder_stands_for_the_jobs_below_it(store, runner, tmp_path):
    rows = json.loads(runner("summary", "nights", "first", "--format", "json").stdout)["variants"]
    assert [row["job"] for row in rows] == ["first", "second"]
    write_trial(tmp_path / "new/trial")
    assert "`runner import new`" in runner("summary", "new", ok=False).stderr


def test_a_tag_can_be_given_by_the_title_that_reports_show(store, runner):
    assert "one_shot (did not check)" in runner("show", "other").stdout
    runner("label", "reject", "other", "Did not check")
    assert store.query("select tag from labels") == [("one_shot",)]
    assert len(runner("export", "--tag", "did not check").stdout.splitlines()) == 1 + 2


def test_an_empty_id_withdraws_nothing(store, runner):
    runner("label", "add", "other", "mine")
    assert "No label" in runner("label", "withdraw", "", ok=False).stderr


def test_compare_says_how_to_name_the_variants_of_a_job(runner, tmp_path):
    for agent in ("old", "new"):
        write_trial(tmp_path / "job" / agent, agent=agent)
    runner("import", "job")
    advice = runner("compare", "./job", ok=False).stderr.partition("Name two: ")[2]
    assert "both failed" in shell(advice, tmp_path).stdout
