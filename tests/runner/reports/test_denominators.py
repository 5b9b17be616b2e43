"""Every planned trial is accounted for, and no lost file moves a trial to another group."""

import json
import shutil
from pathlib import Path
from uuid import uuid4

import pytest

from runner.cli.options import Format
from runner.cli.output import print_report
from runner.importing import open_store
from runner.importing.importer import import_paths
from runner.reports.compare import comparison_report
from runner.reports.summary import summary_report
from store.db.database import Store
from store.db.selection import Selection
from store.queries.audit import passes

GAMES = Path(__file__).parents[3] / "samples/games"
RESULT, CONFIG, LOG, SIDECAR = "result.json", "config.json", "agent/trajectory.json", "stepgrid.json"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write(folder, reward=1, *, model="m", agent="demo", error=None, lost=(), named=True, config=None, **own):
    """With `named=False`, only the trajectory says which model ran."""
    task = folder.name.split("__")[0]
    who = {"name": agent, "model_name": f"provider/{model}" if named else None}
    config = {"trial_name": folder.name, "task": {"path": task}, "agent": who} | (config or {})
    files = {
        CONFIG: config,
        RESULT: {
            "id": str(uuid4()),
            "trial_name": folder.name,
            "task_name": f"bench/{task}",
            "config": config,
            "agent_info": {"name": agent, "model_info": {"name": model} if named else None},
            "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
            "exception_info": error and {"exception_type": error, "exception_message": "It went wrong."},
        },
        LOG: {
            "schema_version": "ATIF-v1.7",
            "session_id": "s",
            "agent": {"name": agent.title(), "version": "1", "model_name": f"provider/{model}"},
            "steps": [{"step_id": 1, "source": "user", "message": str(folder)}],
        },
    } | ({SIDECAR: own} if own else {})
    for name in files.keys() - set(lost):
        save(folder / name, files[name])
    (folder / "agent").mkdir(parents=True, exist_ok=True)
    (folder / "trial.log").touch()


def planned(job, trials, **more):
    save(job / RESULT, {"id": str(job), "n_total_trials": trials, "stats": {}} | more)


@pytest.fixture
def job(tmp_path):
    return tmp_path / "jobs/j"


@pytest.fixture
def load(db, tmp_path):
    def run():
        import_paths(store := Store(db, create=True), [tmp_path / "jobs"])
        return store

    return run


@pytest.fixture
def summary(load, capsys):
    def run(*columns):
        print_report(summary_report(load()), Format.JSON if columns else Format.TABLE)
        out = capsys.readouterr().out
        return [[row[name] for name in columns] for row in json.loads(out)["variants"]] if columns else out

    return run


def test_trials_without_a_trajectory_stay_in_their_jobs_rate(job, summary):
    for n in range(10):
        write(job / f"t{n}__a", int(n < 4), named=False, lost=[LOG] * (n >= 5))
    assert summary("attempts", "pass_rate") == [[10, 0.4]]


@pytest.mark.parametrize("lost", [[RESULT], [RESULT, CONFIG], [RESULT, LOG], [RESULT, CONFIG, LOG]], ids=str)
def test_no_lost_file_makes_another_agent_model_or_task(job, load, lost):
    write(job / "t0__a")
    write(job / "t0__b", lost=lost)
    assert load().query("select agent, model, task, count(*) from trials group by all") == [
        ("demo", "m", "bench/t0", 2)
    ]


def test_among_several_models_a_trial_goes_to_the_one_that_lacks_its_task(job, summary):
    for n in range(2):
        write(job / f"t{n}__a", model="x", named=False)
        write(job / f"t{n}__b", 0, model="y", named=False, lost=[LOG] * n)
    assert summary("model", "attempts") == [["provider/x", 2], ["provider/y", 2]]


def test_a_guess_is_taken_back_when_a_second_model_arrives(job, summary):
    write(job / "t0__a", model="x", named=False)
    write(job / "t1__a", 0, named=False, lost=[LOG])
    assert summary("model") == [["provider/x"]]
    write(job / "t0__b", model="y", named=False)
    assert summary("model") == [["provider/x"], ["provider/y"], [None]]
    assert "66.7% over all rows" in summary()


def test_a_lost_sidecar_changes_no_variant_or_role(job, load):
    for task, lost in (("t0", []), ("t1", [SIDECAR])):
        write(job / f"{task}__factual-0-abc123", lost=lost, variant="v", role="attempt")
        write(job / f"{task}__{task}-refresh-1-abc123", lost=lost, variant="v", role="branch")
    assert load().query("select role, count(*) from trials group by all order by all") == [
        ("attempt", 2),
        ("branch", 2),
    ]
    assert load().query("select distinct variant from trials where role = 'attempt'") == [("v",)]


AGENT = {"name": "demo", "model_name": "provider/m"}
PLANS = {
    RESULT: {"id": "j", "n_total_trials": 10, "stats": {}},
    "lock.json": {"trials": [{"agent": AGENT}] * 10},
    CONFIG: {"job_name": "j", "n_attempts": 2, "agents": [AGENT], "tasks": [{"path": "t"}] * 5},
}


@pytest.mark.parametrize("file", PLANS)
def test_a_job_that_stopped_early_is_not_wholly_scored(job, load, summary, file):
    for n in range(3):
        write(job / f"t{n}__a")
    save(job / file, PLANS[file])
    assert load().query("select n_trials, n_planned, n_missing from jobs") == [(3, 10, 7)]
    assert "7 of 10 planned trials missing" in summary()
    (job / file).unlink()
    assert summary("coverage", "planned") == [[0.3, 10]]


def test_without_a_plan_the_planned_number_is_unknown(job, load):
    write(job / "t0__a")
    assert load().query("select n_planned from jobs") == [(None,)]


def test_an_agent_that_never_began_has_its_row(job, summary):
    write(job / "t0__a")
    planned(job, 4)
    save(job / CONFIG, {"job_name": "j", "agents": [AGENT, AGENT | {"model_name": "provider/n"}]})
    assert summary("model", "attempts", "missing") == [["m", 1, 1], ["n", 0, 2]]


def test_harbors_figure_stands_beside_the_rate(job, summary):
    for n, reward in enumerate((1, 0, None, None)):
        write(job / f"t{n}__a", reward, error="RuntimeError" if reward is None else None)
    assert summary("pass_rate", "harbor_mean") == [[0.5, 0.25]]
    planned(job, 4, stats={"evals": {"demo__m__bench": {"metrics": [{"mean": 0.26}]}}})
    assert all(figure in summary() for figure in ("50.0%", "26.0%", "Harbor"))


def test_a_batch_that_lacks_a_shard_is_not_whole(runner, db, tmp_path):
    runner("batch", GAMES, "-a", "careful", "--shard", "1/2", "--job-name", "j")
    [(trials, missing)] = open_store(db).query("select n_trials, n_missing from jobs")
    assert missing in (trials, trials - 1)
    runner("batch", GAMES, "-a", "careful", "--shard", "2/2", "--job-name", "j")
    assert open_store(db).query("select n_trials, n_missing from jobs") == [(trials + missing, 0)]


@pytest.fixture
def gate(job, load, capsys):
    """Judges the job against a baseline that passed 20 tasks."""
    for n in range(20):
        write(job.with_name("a") / f"t{n}__a")

    def run(first="a", second="j"):
        report = comparison_report(load(), first, second)
        print_report(report, Format.TABLE)
        assert "is worse" not in capsys.readouterr().out
        return " ".join(report.objections)

    return run


@pytest.mark.parametrize(
    "rest",
    [{"reward": None}, {"lost": [RESULT]}, {"reward": None, "error": "ApiRateLimitError"}, None],
    ids=["no verdict", "killed", "errored", "absent"],
)
def test_the_gate_stops_an_unfinished_job_without_calling_it_worse(job, gate, rest):
    write(job / "t0__b")
    for n in range(1, 20) if rest else ():
        write(job / f"t{n}__b", **rest)
    assert "B has no score on 19 of the 20 tasks" in gate()
    assert "A has no score on 19 of the 20 tasks" in gate("j", "a")


def test_the_gate_counts_attempts_as_well_as_tasks(job, gate):
    for n in range(20):
        write(job / f"t{n}__b")
    planned(job, 40)
    assert gate() == "incomplete: B lacks 20 planned trials."
    for n in range(20):
        write(job / f"t{n}__c", None, error="CancelledError" if n == 0 else None)
    assert gate() == "incomplete: B has 1 unfinished trial. incomplete: B has 20 more unscored trials than A."


def test_the_gate_passes_a_finished_subset_with_one_error(job, gate):
    for n in range(10):
        write(job / f"t{n}__b", 1 if n else None, error=None if n else "RuntimeError")
    planned(job, 10)
    assert gate() == ""
    shutil.rmtree(job)
    assert gate() == ""


def test_harbors_settings_are_compared(job, load, capsys):
    write(job.with_name("a") / "t0__a")
    changed = {"agent_timeout_multiplier": 3, "agent": AGENT | {"kwargs": {"temperature": 0.7}}}
    write(job / "t0__b", config=changed)
    print_report(comparison_report(load(), "a", "j"), "json")
    found = json.loads(capsys.readouterr().out)["differences"]
    assert [(each["what"], each["a"], each["b"]) for each in found] == [
        ("agent_timeout_multiplier", ["not set"], ["3"]),
        ("temperature", ["not set"], ["0.7"]),
    ]


def test_the_audits_bounds_allow_for_missing_trials_where_the_whole_job_is_chosen(job, load):
    planned(job, 10)
    for name, reward in (("a__1", 1), ("b__1", 1), ("c__1", 0)):
        write(job / name, reward)
    store = load()
    for chosen, expected in (
        (Selection(), (3, 2, 7)),
        (Selection(paths=(str(job),)), (3, 2, 7)),
        (Selection(tasks=("bench/a",)), (1, 1, 0)),
    ):
        assert [(each.scored, each.passed, each.unscored) for each in passes(store, chosen)] == [expected]
