import csv
import json
from dataclasses import dataclass

import pytest

from rules.analysis.router.evaluation import CIR, look_up
from rules.analysis.router.model import Policies, Thresholds, load_router
from runner.experiment.design import Condition
from runner.experiment.intervention import Decision, Fault, Intervention
from runner.experiment.transcript import digest, places
from runner.router.live import RouterPolicy
from runner.suites.alfworld.games import Game
from store.db.database import Store
from store.queries.names import find_job
from store.queries.routers import undisturbed_lengths
from store.queries.trials import load_trials
from tests.runner.experiment.support import credulous_model
from tests.runner.model_server import ModelServer
from tests.runner.router.rooms import experiments
from tests.runner.suites.alfworld.support import play, sample
from tui.router.reading import read_material
from tui.screens.compare.screen import options


@pytest.fixture
def rooms(tmp_path_factory, tmp_path):
    return experiments(tmp_path_factory, tmp_path)


def material(db):
    store = Store(db)
    return read_material(store, find_job(store, "test"))


def edit(db, sql):
    with Store(db).writing() as cursor:
        cursor.execute(sql)


def test_features_change_with_neither_the_future_nor_the_label(rooms, db):
    def features_at(candidate):
        return {episode.trial_id: episode.candidates[candidate].features for episode in material(db).episodes}

    before, later = features_at(0), features_at(1)
    edit(
        db,
        """
        update stored.calls c set output = 'another future' from pairs p
        where c.trial_id = p.baseline_id and p.delay = 1 and c.step > p.fork_step;
        update stored.forks set condition = if(condition = 'clean', 'missing', 'clean'), fault_step = 1;
        update stored.steps set notes = '{"fault": {"condition": "stale-1"}}';
        update stored.trials set outcome = if(outcome = 'passed', 'failed', 'passed');
        """,
    )
    assert features_at(0) == before
    # For the next candidate the edited step is the past, so there it must show.
    assert all(found != later[trial_id] for trial_id, found in features_at(1).items())


@dataclass
class AtCandidates:
    watch: RouterPolicy
    due: set

    def decide(self, shown):
        return self.watch.decide(shown) if len(places(shown)) in self.due else Decision(False)


async def test_a_live_run_limited_to_the_candidate_steps_equals_the_look_up(rooms, db, tmp_path):
    store, episodes, fitted = Store(db), material(db).episodes, load_router(tmp_path / "router.json")
    lengths = undisturbed_lengths(store, find_job(store, "test"))
    ids = [trial_id for (trial_id,) in store.query("select trial_id from trials where job = 'test'")]
    digests, delays = {each.trial_id: digest(each.trial.steps) for each in load_trials(store, ids)}, set()
    for rule in fitted.policies.cir, Thresholds(p_err=0.9), Thresholds(p_err=0, utility=0.1):
        router = fitted.model_copy(update={"policies": Policies(cir=rule, anomaly=None, matched=None)})
        for expected in look_up(router, episodes)[CIR]:
            episode = expected.episode
            t = lengths[episode.task] // 4
            policy = AtCandidates(RouterPolicy(router, 49), {t + delay for delay in (1, 2, 4)})
            intervention = Intervention(fault=Fault(Condition(episode.condition), t), policy=policy)
            live = await play(Game(rooms / f"{episode.task}.room.toml"), intervention)
            assert live.won == expected.passed
            assert digest(live.steps) == digests[expected.trial_id]
            noted = [step.notes["router"] for step in live.steps if "router" in step.notes]
            assert noted == [router.judge(c.features) for c in episode.candidates][: len(noted)]
            delays.add(expected.step and expected.step - 1 - t)
    assert delays >= {None, 1, 2}


def test_a_live_batch_stands_beside_the_look_up_and_a_run_without_the_router(rooms, runner, db):
    words = ("batch", rooms, "-a", "credulous", "--router", "none", "--router", "router.json")
    runner(*words, "--fault", "clean,stale-2,stale-1", "--fault-at", "test", "--job-name", "live")
    store = Store(db)
    [(alone, refreshes)] = store.query("""
        select count(*) filter (starts_with(variant, 'no-router') and n > 0), max(n) from trials join (
            select trial_id, count(*) filter (starts_with(message, '[Harness]')) as n from steps group by all
        ) using (trial_id) where job = 'live'
    """)
    assert (alone, refreshes) == (0, 1)
    report = json.loads(runner("router", "eval", "router.json", "test", "--format", "json").stdout)
    rows = {(row["condition"], row["policy"]): row for row in report["policies"]}
    assert {policy for _, policy in rows} == {"CIR", "never", "always", "anomaly", "rate-matched", "live"}
    assert rows["stale-2", "CIR"]["rescued"] > 0
    assert (rows["all", "CIR"]["episodes"], rows["all", "live"]["episodes"]) == (30, 20)
    assert "cover only 20 of the 30" in report["notes"][0]
    assert "Left out: 10 live runs" in report["notes"][1]
    # The batch's own run without the router is the experiment's baseline over again.
    versus = runner("compare", "no-router+stale-2", "router+stale-2", "--format", "json")
    overall, live = json.loads(versus.stdout)["overall"], rows["stale-2", "live"]
    assert (overall["rescued"], overall["harmed"]) == (live["rescued"], live["harmed"]) != (0, 0)


def test_a_live_run_is_paired_only_where_the_model_was_asked_in_the_same_way(rooms, runner):
    with ModelServer(credulous_model) as server:
        model = (rooms, "-l", 1, "-m", "tiny", "--base-url", server.url, "--no-thinking")
        runner("paired", *model, "--condition", "clean", "--delay", "1,2,4", "--job-name", "asked")
        for name, *change in ("same",), ("other", "--vary", "max_tokens=50,60"), ("deep", "--thinking"):
            runner("batch", *model, *change, "--router", "router.json", "--job-name", name)
    report = json.loads(runner("router", "eval", "router.json", "asked", "--format", "json").stdout)
    assert {row["policy"] for row in report["policies"] if "live" in row["policy"]} == {"live in same"}
    assert [note.partition(".")[0] for note in report["notes"][1:]] == [
        "Left out: 1 live run of deep",
        "Left out: 2 live runs of other",
    ]


def test_a_fit_prints_its_thresholds_as_data(rooms, runner, tmp_path):
    cir, *others = json.loads(runner("router", "fit", "train", "-o", "new.json", "--format", "json").stdout)
    assert [row["policy"] for row in (cir, *others)] == ["CIR", "anomaly", "rate-matched"]
    assert cir.items() >= json.loads((tmp_path / "new.json").read_text())["policies"]["cir"].items()
    assert cir["out_of_fold_gain"] > 0


def test_an_evaluation_stays_with_its_experiment_when_the_store_is_made_anew(rooms, runner, db):
    def listed():
        return [option.name for option in options(Store(db)) if option.note == "router"]

    runner("router", "eval", "router.json", "test")
    assert listed() == ["router.json on test"]
    db.unlink()
    for name in ("test", "train"):
        runner("import", rooms.parent / "jobs" / name)
    assert listed() == ["router.json on test"]


def test_a_fork_says_what_it_leaves_behind(rooms, runner, db):
    runner("batch", rooms, "-l", 1, "-a", "credulous", "--router", "router.json", "--fault", "missing")
    [(trial,)] = Store(db).query("select max(trial_id) from trials")
    early, late = (runner("fork", trial, "--step", step).stderr for step in (2, 3))
    assert "The fault at step 3 came after the fork" in early
    assert "The fault" not in late
    assert "without the trial's router" in late


def test_a_job_does_not_resume_with_another_router(rooms, runner, tmp_path):
    words = ("batch", rooms, "-l", 1, "-a", "careful", "--router", "router.json", "--job-name", "live")
    assert "was fitted on credulous (rule-based), and may misjudge careful" in runner(*words).stderr
    runner("router", "fit", "train", "--harm-weight", 1, "--force")
    assert "router was" in runner(*words, ok=False).stderr


def test_a_missing_pair_costs_its_episode_alone(rooms, runner, db):
    edit(
        db,
        "update stored.trials set outcome = 'errored', reward = null "
        "where trial_id = (select max(treated_id) from pairs)",
    )
    done = runner("router", "eval", "router.json", "test", "--format", "csv")
    assert next(csv.DictReader(done.stdout.splitlines()))["episodes"] == "29"
    assert "test lacks 1 pair" in done.stderr


def test_an_experiment_without_a_gain_gives_never(rooms, runner, db, tmp_path):
    edit(db, "update stored.trials set outcome = 'passed', reward = 1")
    assert '"never"' in runner("router", "fit", "train", "-o", "never.json").stdout
    assert json.loads((tmp_path / "never.json").read_text())["policies"]["cir"] is None
    assert "CIR made no refresh." in runner("router", "eval", "never.json", "test").stdout


@pytest.mark.parametrize("words", [["batch"], ["paired", "--operation", "replan"], ["paired", "--delay", 0]])
def test_a_job_without_refreshes_at_a_delay_names_the_command_that_makes_them(runner, words):
    runner(*words, sample("kitchen-cool-apple").path, "-a", "credulous", "--job-name", "j")
    assert "--operation refresh --delay 1,2,4" in runner("router", "fit", "j", ok=False).stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("router eval router.json train", "trained on 16 of these 16 tasks"),
        ("router eval absent.json test", "There is no file absent.json"),
        ("router eval test router.json", "There is no file test"),
        ("router fit train", "router.json is there already"),
        ("router fit train -o stepgrid.duckdb --force", "belongs to the store"),
        ("batch ROOMS -a credulous --router stepgrid.duckdb", "not valid JSON"),
        ("batch ROOMS -a credulous --fault missing --fault-at train", "No fault can be timed"),
        ("batch ROOMS -a credulous --fault-at 3", "Say which with --fault"),
    ],
)
def test_what_cannot_work_is_refused(rooms, runner, words, said):
    words = [rooms if word == "ROOMS" else word for word in words.split()]
    assert said in runner(*words, ok=False).stderr
