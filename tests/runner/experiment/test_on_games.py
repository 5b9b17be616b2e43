import json
import shutil
import signal
import threading

import pytest
from harbor.models.trajectories import Trajectory
from harbor.models.trial.result import TrialResult

from runner.experiment import wording
from runner.experiment.design import Design
from store.db.database import Store
from store.records import Role, Source
from tests.forkserver import INSTALLED, Forked
from tests.runner.experiment.support import credulous_model, effects, pairs
from tests.runner.model_server import Failure, ModelServer, say, turn_of
from tests.runner.suites.alfworld.support import GAMES, needs_official, sample

KITCHEN = sample("kitchen-cool-apple").path
SMALL = ("--condition", "clean,missing", "--delay", "0,1", "--job-name", "e")


def test_the_whole_design_on_the_samples(runner, db, tmp_path):
    done = runner("paired", GAMES, "-a", "credulous", "--operation", "all", "-x", "[bl]*", "--job-name", "e")
    assert "rule-based" in done.stdout
    assert "fewer than 8 actions in the factual run: hall-keys, pantry-bowl" in " ".join(done.stdout.split())
    assert effects(db, "operation = 'refresh'").keys() == {"rescued", "harmed", "both_passed", "both_failed"}
    assert effects(db, "operation = 'rerun'").keys() == {"both_passed", "both_failed"}
    found = pairs(db)
    assert len(found) == 3 * 4 * 4 * 5
    for fork, baseline, treated in found:
        shared = fork.fork_step
        assert treated.steps[:shared] == baseline.steps[:shared]
        assert (treated.role, baseline.role is Role.ATTEMPT) == (Role.BRANCH, fork.condition == "clean")
        faulted = [step.number for step in treated.steps if "fault" in step.notes]
        assert faulted == ([] if fork.condition == "clean" else [shared - fork.delay])
        if fork.operation == "rerun":
            assert [step.calls for step in treated.steps] == [step.calls for step in baseline.steps]
        else:
            assert treated.steps[shared].notes["operation"]["name"] == fork.operation
    store = Store(db)
    assert store.query("select count(*) from trials where role = 'attempt'") == [(5,)]
    assert store.query("select count(*) from trials where problem is not null") == [(0,)]
    described = json.loads((tmp_path / "jobs/e/experiment.json").read_text())
    assert described["decisions"]["admissible_commands"] == "never shown"
    folder = next((tmp_path / "jobs/e").glob("*missing-refresh*"))
    Trajectory.model_validate_json((folder / "agent/trajectory.json").read_bytes())
    TrialResult.model_validate_json((folder / "result.json").read_bytes())


def test_the_careful_agent_is_neither_rescued_nor_harmed(runner, db):
    runner("paired", GAMES, "-a", "careful", "--delay", "0,1")
    assert effects(db) == {"both_passed": 6 * 4 * 2}


def test_a_run_that_ends_before_the_fork_is_carried_forward(runner, db):
    words = ("paired", KITCHEN, "-a", "credulous", "--condition", "clean,missing", "--delay", "40")
    runner(*words)
    before = pairs(db)
    assert len(before) == 2
    for fork, baseline, treated in before:
        assert (fork.executed, treated.steps, treated.reward) == (False, baseline.steps, baseline.reward)
        assert treated.harbor_id != baseline.harbor_id
        assert "experiment" not in treated.setup
    runner(*words)
    assert pairs(db) == before


def test_a_stale_text_that_equals_the_true_one_is_flagged(runner, db):
    with ModelServer(lambda request: say("Action: look")) as server:
        model = ("-m", "tiny", "--base-url", server.url, "--max-rounds", 8)
        runner("paired", KITCHEN, *model, "--delay", "0")
    flags = {fork.condition: fork.fault_invisible for fork, _, _ in pairs(db)}
    assert flags == {"clean": False, "missing": False, "stale-1": True, "stale-2": False}


def test_a_model_is_asked_only_for_what_is_not_shared_and_several_times_at_once(runner, db):
    crowd = threading.Barrier(3, timeout=30)
    met = []

    def answer(request):
        if "[Harness]" in request["messages"][-1]["content"] and not met:
            met.append(crowd.wait())
        return credulous_model(request)

    with ModelServer(answer) as server:
        done = runner("paired", KITCHEN, "-m", "tiny", "--base-url", server.url, "--max-rounds", 20, "-n", 3)
    asked = [json.dumps(request["messages"]) for request in server.requests]
    assert len(met) == 3
    assert f"Model calls in this command: {len(asked)}." in done.stderr
    assert sum(len(request["messages"]) == 2 for request in server.requests) == 1
    assert {(request["temperature"], request["seed"]) for request in server.requests} == {
        (0, server.requests[0]["seed"])
    }
    assert any(wording.UNAVAILABLE in text for text in asked)
    assert not any("true_output" in text for text in asked)
    found = pairs(db)
    from_the_start = sum(step.source is Source.AGENT for _, *both in found for t in both for step in t.steps)
    assert len(found) == 16
    assert len(asked) <= from_the_start / 2


def test_an_error_leaves_its_pairs_missing_and_a_resume_runs_only_those(runner, db):
    broken = True

    def answer(request):
        last = request["messages"][-1]["content"]
        spoiled = last.endswith(wording.UNAVAILABLE) or ("[Harness]" in last and turn_of(request) == 4)
        return Failure(422) if broken and spoiled else credulous_model(request)

    with ModelServer(answer) as server:
        words = ("paired", KITCHEN, "-m", "tiny", "--base-url", server.url, "--max-rounds", 20, *SMALL)
        assert "Pairs missing: 3." in runner(*words, ok=False).stderr
        [kept] = pairs(db)
        assert Store(db).query("select count(*) from trials where outcome = 'errored'") == [(2,)]
        broken = False
        runner(*words)
        assert len(pairs(db)) == 4
        assert kept in pairs(db)
        assert Store(db).query("select count(*), count(reward) from trials") == [(6, 6)]
        server.requests.clear()
        runner(*words)
        assert server.requests == []


def test_a_killed_experiment_ends_with_each_run_once(runner, db, tmp_path):
    def answer(request):
        if len(server.requests) >= 45:
            process.kill()
        return credulous_model(request)

    with ModelServer(answer) as server:
        words = ["paired", KITCHEN, "-m", "tiny", "--base-url", server.url, "--max-rounds", "20", *SMALL]
        process = Forked([INSTALLED, *words, "--db", db], cwd=tmp_path)
        assert process.wait() == -signal.SIGKILL
        runner(*words)
    assert sum(turn_of(request) == 0 for request in server.requests) == 1
    assert Store(db).query("select count(*), count(reward) from trials") == [(6, 6)]
    assert len(pairs(db)) == 4


def test_a_job_can_gain_operations_but_not_another_agent(runner, db):
    runner("paired", KITCHEN, "-a", "credulous", *SMALL)
    before = [treated for _, _, treated in pairs(db)]
    runner("paired", KITCHEN, "-a", "credulous", *SMALL, "--operation", "placebo")
    assert [treated for fork, _, treated in pairs(db) if fork.operation == "refresh"] == before
    assert len(pairs(db)) == 8
    assert "another configuration" in runner("paired", KITCHEN, "-a", "careful", *SMALL, ok=False).stderr


def test_a_job_refuses_other_arguments_of_its_server(runner):
    runner("paired", KITCHEN, "-a", "credulous", *SMALL)
    done = runner("paired", KITCHEN, "-a", "credulous", *SMALL, "--serve-args=--quantization fp8", ok=False)
    assert "arguments of vllm serve is new" in done.stderr


def test_a_copied_job_still_gives_its_report(runner, tmp_path):
    first = runner("paired", KITCHEN, "-a", "credulous", *SMALL)
    shutil.copytree(tmp_path / "jobs", tmp_path / "copy")
    again = runner("paired", KITCHEN, "-a", "credulous", *SMALL, "-o", "copy")
    assert again.stdout == first.stdout


def test_show_tells_of_a_false_result(runner, db):
    runner("paired", KITCHEN, "-a", "credulous", *SMALL)
    [(trial_id,)] = Store(db).query("select min(treated_id) from pairs where condition = 'missing'")
    assert "fault │ The agent was shown a false result (missing)" in runner("show", trial_id).stdout


def test_a_record_that_was_edited_is_no_prefix(runner, db, tmp_path):
    words = ("paired", KITCHEN, "-a", "credulous", *SMALL)
    runner(*words)
    [baseline] = (tmp_path / "jobs/e").glob("*missing-baseline*")
    file = baseline / "agent/trajectory.json"
    file.write_text(file.read_text().replace("I look for the apple", "I know where it is"))
    assert f"{baseline} does not match its hash" in runner(*words, "--operation", "replan", ok=False).stderr
    assert effects(db, "operation = 'replan' and condition = 'missing'") == {}
    shutil.rmtree(baseline)
    runner(*words)
    found = pairs(db)
    assert len(found) == 8
    assert all(
        treated.steps[: f.fork_step] == untouched.steps[: f.fork_step] for f, untouched, treated in found
    )


def test_a_dry_run_estimates_and_writes_nothing(runner, tmp_path):
    model = ("-m", "tiny", "--base-url", "http://127.0.0.1:1/v1")
    rows = json.loads(runner("paired", GAMES, *model, "--dry-run", "--format", "json").stdout)
    assert rows[1] == {"turns_a_run": 25, "model_calls": 8 * 358, "without_shared_prefixes": 8 * 800}
    assert "Server: vllm serve tiny" in runner("paired", GAMES, "-m", "tiny", "--serve", "--dry-run").stderr
    assert list(tmp_path.iterdir()) == []
    assert Design().model_calls(7)[0] == 7


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--delay", "-1"], "--delay takes a list such as 0,1,2,4"),
        (["--operation", "reboot"], "refresh,ablated,replan,rerun,placebo, not reboot"),
        (["-e", "docker"], "builtin or official"),
        (["--max-rounds", "0"], "max_rounds must be a whole number"),
        ([GAMES.parent], "both ALFWorld games and Harbor tasks"),
        (["-a", "credulous"], "one agent and one model"),
        (["-i", "hall-keys"], "Every task is excluded: fewer than 8 actions"),
    ],
)
def test_what_cannot_run_is_named(runner, words, cause):
    assert cause in runner("paired", GAMES, "-a", "careful", *words, ok=False).stderr


def test_not_every_agent_can_take_part(runner):
    assert "oracle cannot take part" in runner("paired", GAMES, "-a", "oracle", ok=False).stderr


def test_a_batch_of_games_goes_on_past_a_broken_one(runner, db, tmp_path):
    (tmp_path / "broken.tw-pddl").write_text("{")
    done = runner("batch", KITCHEN, "broken.tw-pddl", "-a", "careful", "--max-rounds", 3, ok=False)
    assert "cannot play" in done.stderr
    store = Store(db)
    assert store.query("select model, backend, outcome, limit_hit from trials") == [
        ("rule-based", "alfworld-builtin", "failed", "rounds")
    ]
    assert store.query("select distinct tool, command, action from calls") == [("act", None, "discover")]
    assert store.query("select tag from tags") == [("harness_limit",)]


def test_a_fork_of_a_game_with_more_turns(runner, db):
    runner("batch", KITCHEN, "-a", "careful", "--max-rounds", 3)
    assert "All 3 rounds are used" in runner("fork", "kitchen", "--message", "Hurry.", ok=False).stderr
    runner("fork", "kitchen", "--max-rounds", 30, "-k", 2)
    assert effects(db, "operation = 'max_rounds=30' and fork_step = 4") == {"rescued": 2}
    assert len({baseline.harbor_id for _, baseline, _ in pairs(db)}) == 2
    won = pairs(db)[0][2].name
    assert "nothing can follow" in runner("fork", won, ok=False).stderr
    assert "and no step 99" in runner("fork", won, "--step", 99, ok=False).stderr
    assert "--message is empty" in runner("fork", won, "--message", " ", ok=False).stderr
    assert "has no model" in runner("fork", won, "--step", 2, "-m", "tiny", ok=False).stderr


@needs_official
def test_the_official_engine_confirms_an_experiment_and_notices_a_false_record(runner, tmp_path):
    runner("paired", KITCHEN, "-a", "credulous", *SMALL)
    [row] = json.loads(runner("replay", "e", "--format", "json").stdout)
    assert (row["games"], row["episodes"], row["episodes_differing"]) == (1, 6, 0)
    file = next((tmp_path / "jobs/e").glob("*factual*")) / "agent/trajectory.json"
    file.write_text(file.read_text().replace("a pan 1", "a pan 2"))
    runner("import", "jobs")
    assert "at step 2 the game answers" in runner("replay", "e", ok=False).stderr
