import csv
import json

import pytest
from rich.cells import cell_len

from runner.cli.options import Format
from runner.cli.output import print_report
from runner.reports.sections import Section
from runner.reports.summary import summary_report
from store.records import Job, Role
from tests.scored import benchmark, job_of, stored, trial


@pytest.fixture
def summary(db, capsys):
    def run(trials, format=Format.TABLE, sections=(Section.RATES, Section.HARNESS), **options):
        report = summary_report(stored(db, trials), sections=sections, **options)
        print_report(report, format)
        printed = capsys.readouterr().out
        return json.loads(printed) if format is Format.JSON else printed

    return run


def test_only_scored_attempts_count_in_the_rate(summary):
    checks = [trial("a", "task-00", "P", role=role) for role in (Role.ORACLE, Role.BRANCH)]
    [row] = summary(job_of("a", "P F F F E E ? ?") + checks, Format.JSON)["variants"]
    counts = [row[name] for name in ("attempts", "passed", "failed", "errored", "unknown")]
    assert (counts, row["pass_rate"], row["coverage"]) == ([8, 1, 3, 2, 2], 0.25, 0.5)


def test_what_was_not_recorded_is_unknown_and_not_zero(summary):
    [row] = summary(job_of("a", "E ?"), Format.JSON)["variants"]
    assert [row[name] for name in ("pass_rate", "ci_low", "pass_at_k", "cost_usd")] == [None] * 4


def test_a_total_that_some_attempts_lack_is_a_lower_bound(summary):
    text = summary(
        [trial("a", "t", "P", cost_usd=2.5, input_tokens=1500), trial("a", "u", "P", input_tokens=500)]
    )
    assert text.splitlines()[-1].split() == ["a", "2.0k", "-", "≥$2.50", "-", "-"]


def test_pass_at_k_is_estimated_task_by_task(summary):
    [row] = summary(job_of("a", "PPP PFF FFF PEE"), Format.JSON, k=2)["variants"]
    assert (row["k_tasks"], row["pass_at_k"], row["pass_all_k"]) == pytest.approx((3, 5 / 9, 1 / 3))


def test_rankings_have_examples_and_causes(summary):
    broken = trial("a", "bad", "?", steps=[], problem="trajectory.json: cut short")
    found = summary([*job_of("a", "P F F E"), broken], Format.JSON)
    assert found["tags"][0] == {"name": "false_claim", "trials": 2, "example": 2, "step": 3}
    assert (found["owners"][0]["name"], found["owners"][0]["trials"]) == ("model", 2)
    assert found["unreadable"] == [
        {"name": "trajectory.json: cut short", "trials": 1, "example": 5, "step": None}
    ]
    assert any(cause["name"].startswith("context_rot: ") for cause in found["not_judged"])


def test_agents_without_a_model_are_named_beside_every_figure(summary):
    trials = job_of("a", "PF", agent="scripted", variant="x") + job_of(
        "a", "PF", agent="careful", variant="y"
    )
    text = summary(trials)
    for shown in ("  x · scripted, no model", "a:x · scripted, no model", "a:y · careful (rule-based)"):
        assert shown in text


def test_jobs_that_share_a_name_stay_apart(summary):
    text = summary(job_of(Job("run", "/one/run"), "P") + job_of(Job("run", "/two/run"), "F"))
    assert "run (id 1)" in text
    assert "run (id 2)" in text


@pytest.mark.parametrize("jobs", [1, 60])
def test_it_fits_80_columns_and_shows_names_as_text(summary, jobs):
    names = [f"[bold]夜間\x1b]52;c;x\x07-{n}" for n in range(jobs)]
    trials = [each for name in names for each in job_of(name, "PF FE", model="m" * 90, cost_usd=1.0)]
    text = summary(trials, sections=list(Section))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert f"[bold]夜間␛]52;c;x␇-{jobs - 1}" in text


def test_many_jobs_are_added_up_on_one_screen(summary):
    trials = [trial(f"job-{n}", "task", "PF"[n < 5]) for n in range(20)]
    trials += [trial(f"other-{n}", "task", "FE"[n % 2], model=f"m{n}") for n in range(111)]
    lines = summary(trials, sections=()).splitlines()
    assert next(line for line in lines if "demo · small" in line).split()[3:5] == ["15", "5"]
    assert len(lines) < 24 and any("False claim" in line for line in lines)


def test_the_command_chooses_jobs_and_writes_csv(runner, db):
    stored(db, job_of("=a", "P F") + job_of("b", "P"))
    [row] = csv.DictReader(runner("summary", "=a", "--format", "csv").stdout.splitlines())
    assert (row["job"], row["pass_rate"]) == ("'=a", "0.5")


def test_an_empty_store_says_how_to_fill_it(runner, db):
    stored(db, [])
    done = runner("summary")
    assert (done.stdout, "runner import" in done.stderr) == ("", True)


def harnesses(summary, **results):
    return summary(benchmark("heat", "small", results), Format.JSON)["harness_reports"][0]


def test_a_harness_that_beats_every_other_is_named(summary):
    report = harnesses(
        summary, strict="P" * 12 + "F" * 11 + "E", light="P" * 23 + "F", balanced="P" * 14 + "F" * 10
    )
    light, _, strict = report["harnesses"]
    assert report["best"] == "light"
    assert light["verified"]["ci"] == pytest.approx([0.7976, 0.9926], abs=0.0001)
    assert (strict["success"]["runs"], strict["verified"]["runs"]) == (24, 23)
    assert (light["latency_s"], light["labels"]) == (2.5, {"format_violation": 1})
    assert light["categories"]["repair"] == {"passed": 11, "scored": 12}
    assert [report["pairs"][0][name] for name in ("from", "to", "harmed")] == ["light", "balanced", 9]


@pytest.mark.parametrize(
    "passes", [(20, 18, 2), (20, 14, 14)], ids=["two are close", "only before adjusting"]
)
def test_the_highest_rate_alone_is_not_called_best(summary, passes):
    results = {
        name: ("P" * n).ljust(24, "F")
        for name, n in zip(("light", "balanced", "strict"), passes, strict=True)
    }
    assert harnesses(summary, **results)["best"] is None


def test_a_heat_map_too_wide_for_the_page_loses_no_harness(summary):
    text = summary(benchmark("heat", "small", {f"template-{n}": "PF" for n in range(7)}))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert text.count("50.0% (9–91)") == 7
