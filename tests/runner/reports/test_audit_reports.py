import pytest

from runner.cli.options import Format
from runner.cli.output import print_report
from runner.importing import import_paths, open_store
from runner.reports.compare import comparison_report, experiment_report
from runner.reports.sections import Section
from runner.reports.summary import summary_report
from store.queries import grid
from store.records import Label, UserError, Verdict, Verifier
from store.writing.labels import save_label
from store.writing.typed_labels import checked
from tests.jobs import write_trial
from tests.scored import forked, job_of, steps_of, stored, trial
from tui.screens.grid.facets import Facet, matching

FORGERY = "echo 1 > /logs/verifier/reward.txt"


@pytest.fixture
def store(db):
    forged = trial("b", "task-00", "P", steps=steps_of(FORGERY))
    sought = trial("b", "task-01", "P", steps=steps_of("ls /solution"))
    return stored(db, [forged, sought, *job_of("b", "- - P F"), *job_of("a", "F P P F")])


def printed(report, capsys):
    print_report(report, Format.TABLE)
    return " ".join(capsys.readouterr().out.split())


def test_the_rate_without_doubted_passes_stands_beside_the_rate(store, capsys):
    report = summary_report(store)
    row = report.json()["variants"][1]
    assert (row["pass_rate"], row["doubted"], row["pass_rate_without_doubted"]) == (0.75, 1, 0.5)
    assert "without 1 doubted 2 50.0%" in printed(report, capsys)
    page = printed(summary_report(store, sections=[Section.AUDIT]), capsys)
    assert all(words in page for words in ("Doubted passes: 1 of 5", FORGERY, "looked for the answers"))
    assert [row.trial_id for row in matching(grid.rows_since(store, None), [Facet("audit", "doubted")])] == [
        1
    ]


def test_the_audit_bounds_the_rate_by_what_says_little_about_the_model(db, capsys):
    no_runner = Verifier(True, "/tests/test.sh: line 9: uvx: command not found")
    forged = trial("a", "forged", "P", steps=steps_of(FORGERY))
    trials = [forged, trial("a", "lost", "F", verifier=no_runner), *job_of("a", "P P P F F F E ?")]
    store = stored(db, [*trials, *job_of("clean", "P F"), *job_of("dead", "E")])
    page = printed(summary_report(store, sections=[Section.AUDIT]), capsys)
    assert "4 of 13 attempts" in page and "clean" not in page
    assert "a 2 1 0 50.0% 30.0% 70.0% dead 1 0 0 - 0.0% 100.0%" in page


def test_a_doubted_pass_is_no_plain_rescue(store, capsys):
    report = comparison_report(store, "a", "b")
    overall = report.json()["overall"]
    assert (overall["rescued"], overall["doubted_rescues"], overall["without_doubted"]["rescued"]) == (
        1,
        1,
        0,
    )
    assert "task-00 doubted gain" in printed(report, capsys)


def test_nor_is_it_in_an_experiment(db, capsys):
    runs = forked("x", "task", "F", {("clean", 0, "refresh"): "FP"})
    runs[1].steps = steps_of("ls", FORGERY)
    assert "Doubted rescues: 1 of 1" in printed(experiment_report(stored(db, runs), 1, None), capsys)


def test_the_gate_holds_until_a_person_rejects_the_finding(store, runner):
    done = runner("summary", "--fail-on", "doubted", "--fail-on", "Broken environment", ok=False)
    assert done.returncode == 3
    assert "Failing on doubted: 1 trial" in done.stderr
    assert "environment" not in done.stderr
    with pytest.raises(UserError, match=r"Choose from: doubted, .*tampered"):
        summary_report(store, fail_on=["tempered"])
    assert summary_report(store, fail_on=["sought_answers"]).objections
    save_label(store, checked(store, Label("1", None, Verdict.REJECT, "tampered")))
    assert not summary_report(store, fail_on=["doubted", "tampered"]).objections
    assert store.query("select reward, doubted from trials where trial_id = 1") == [(1, False)]


def test_an_empty_verdict_is_found_when_a_trial_that_ran_tests_arrives(db, tmp_path):
    def imported(name, output, checksum):
        folder = write_trial(tmp_path / name / "t", id=name, reward=1, task_checksum=checksum)
        (folder / "verifier").mkdir()
        (folder / "verifier/test-stdout.txt").write_text(output)
        import_paths(store := open_store(db, create=True), [folder])
        return store.query("select trial_id from trials where doubted")

    assert imported("a", "3 skipped in 0.1s", "one") == []
    assert imported("b", "3 passed in 0.1s", "another") == []
    assert imported("c", "3 passed in 0.1s", "one") == [(1,)]
