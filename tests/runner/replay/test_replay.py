import json
import random

import pytest

from rules.analysis.replay import statuses
from runner.importing import import_paths, open_store
from runner.reports.compare import comparison_report
from runner.reports.summary import summary_report
from store.queries.summary import totals
from store.queries.trials import load_trial
from store.readers import Found, read
from store.writing.saving import remove_jobs
from tests.runner.replay.support import TEST, foreign_trial, replay_job, replayed, rewards, two_tests
from tests.runner.sandbox.support import needs_sandbox, run_trial

pytestmark = needs_sandbox

BROKE = ("ls", "echo 42 > answer", "cat answer", "touch junk", "echo note > notes")


def test_a_run_that_passed_and_then_broke_it(tmp_path, runner, db):
    task = two_tests(tmp_path)
    trial = foreign_trial(tmp_path / "job/t", *BROKE, tests="PASSED FAILED")
    runner("import", "job")
    [plan] = json.loads(runner("replay", "job", "--tasks", task, "--dry-run", "--format", "json").stdout)
    assert (plan["steps_to_replay"], plan["done"]) == (5, False)
    page = runner("replay", "t", "--tasks", task).stdout
    assert "faithful" in page and "passed at 3, broke at 5" in page
    assert "Already replayed: 1" in runner("replay", "job", "--tasks", task).stderr
    store = open_store(db)
    assert store.query("select step, reward from verdicts order by 1") == [(0, 0), (3, 1), (5, 0), (6, 0)]
    assert store.query(
        "select max(step) from verdict_tests where name like '%tidy' and status = 'passed'"
    ) == [(3,)]

    # Neither a renewal nor reading the files again takes the finding away.
    with store.writing() as cursor:
        cursor.execute("update stored.trials set rules_version = ''")
    (trial / "result.json").touch()
    import_paths(store := open_store(db), [trial])
    assert store.query("select family, steps from findings where rule = 'broke_it'") == [("cause", [5])]
    assert load_trial(store, 1).suspects[0].step == 5
    remove_jobs(store, [1])
    assert store.query("from verdicts") == []


async def test_a_diverged_replay_says_where_and_finds_nothing(tmp_path):
    two_tests(tmp_path)
    lost = ("bash", {"command": "ls /absent"}, "<returncode>0</returncode>\nhere")
    foreign_trial(tmp_path / "job/t", "echo 42 > answer", lost, "touch junk", ("notebook", {"code": "1"}),
                  tests="FAILED PASSED")  # fmt: skip
    stored = await replayed(tmp_path)
    replay = stored.replay
    assert (replay.status, replay.difference.step, replay.broke_at) == ("diverged", 3, None)
    assert [note.step for note in replay.skipped] == [5]
    assert replay.regraded is None and "broke_it" not in [tag.tag for tag in stored.tags]


async def test_a_regrade_and_the_work_after_a_pass(tmp_path):
    two_tests(tmp_path)
    foreign_trial(tmp_path / "job/t", "echo 42 > answer", "ls", "touch more", task_checksum="another")
    stored = await replayed(tmp_path, last_only=True)
    assert (stored.replay.status, stored.replay.other_task) == ("unconfirmed", True)
    assert (rewards(stored), stored.replay.regraded, stored.trial.reward) == ({4: 1}, 1, 0)
    store = open_store(tmp_path / "stepgrid.duckdb")
    assert [totals(store, [1], regraded=regraded).arms[0].passed for regraded in (False, True)] == [0, 1]
    foreign_trial(tmp_path / "other/u", "ls")
    import_paths(store, [tmp_path / "other"])
    report = comparison_report(store, "other", "job", regraded=True)
    assert (report.json()["overall"]["rescued"], report.json()["regraded"]["changed"]) == (1, 1)
    assert report.page()[0].text.startswith("Regraded: 1 trial")
    assert summary_report(store, regraded=True).json()["regraded"] == {"trials": 1, "changed": 1}
    remove_jobs(store, [2])
    replay = (await replayed(tmp_path)).replay
    assert (replay.passed_from, replay.wasted_steps, replay.wasted_tokens) == (2, 3, 3010 + 4010)


async def test_the_point_of_no_return(tmp_path):
    two_tests(tmp_path, dockerfile="FROM debian\nWORKDIR /app\nRUN echo 42 > data", solution="cp data answer")
    foreign_trial(tmp_path / "job/t", "echo 1 > answer", "rm data", "touch notes", tests="FAILED PASSED")
    replay = (await replayed(tmp_path, with_solution=True)).replay
    assert [grade.solvable for grade in replay.grades] == [True, True, False, False]
    assert (replay.no_return_at, replay.broke_at) == (3, None)


async def test_a_running_process_is_part_of_the_state(tmp_path):
    alive = "kill -0 $(cat pid) && echo 1 > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt"
    two_tests(tmp_path, test=f"{alive}; kill $(cat pid)")
    foreign_trial(tmp_path / "job/t", "sleep 60 & echo $! > pid", "true", "kill -9 $(cat pid)")
    assert rewards(await replayed(tmp_path)) == {0: 0, 2: 1, 3: 1, 4: 0}


async def test_a_verdict_that_flips_by_itself_makes_no_finding(tmp_path, monkeypatch):
    from runner.replay.sandbox import TaskSandbox

    flips, grade = [0.0], TaskSandbox.grade

    async def flipping(self, step, *more):
        found = await grade(self, step, *more)
        if step == 2 and flips:
            found.reward, found.passed = 1 - flips.pop(), True
        return found

    monkeypatch.setattr(TaskSandbox, "grade", flipping)
    two_tests(tmp_path)
    foreign_trial(tmp_path / "job/t", "touch a", "touch b")
    replay = (await replayed(tmp_path)).replay
    assert [(g.reward, g.steady) for g in replay.grades] == [(0, True), (0, False), (0, True)]
    assert replay.broke_at is None


async def test_what_goes_wrong_costs_only_its_trial(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "42")
    two_tests(tmp_path, config="[agent]\ntimeout_sec = 1")
    foreign_trial(tmp_path / "job/a", "sleep 60", "echo 42 > answer")
    foreign_trial(tmp_path / "job/b", "echo $MY_SECRET > answer", f"touch {tmp_path}/escaped")
    lost = foreign_trial(tmp_path / "job/c", "true") / "result.json"
    lost.write_text(lost.read_text().replace('"task_name": "task"', '"task_name": "lost"'))
    hung, prying, missing = (await replay_job(tmp_path)).entries
    assert "124" in hung.replay.difference.text and "time limit" in hung.replay.skipped[0].text
    assert prying.replay.grades[-1].reward == 0 and not (tmp_path / "escaped").exists()
    assert "no task named lost" in missing.problem

    two_tests(tmp_path, config='[environment.env]\nKEY = "${MY_SECRET}"')
    assert "--allow-env MY_SECRET" in (await replay_job(tmp_path)).entries[0].problem


MOVES = (
    "echo 42 > answer", "echo 41 > answer", "touch junk", "rm -f junk", "mkdir -p junk/deep", "rm -rf junk",
    "mv answer kept", "ln -sf kept answer", "ln -f kept answer", "echo 42 > kept", "chmod 000 answer",
    "chmod 644 answer", "cat answer", "cd /tmp", "cd /app", "export N=42", "echo $N > answer",
    "echo 42 > /dev/shm/it; ln -sf /dev/shm/it answer",
    "touch -r answer /tmp/t; echo 42 > answer; touch -r /tmp/t answer",
)  # fmt: skip


@pytest.fixture(scope="module")
def fresh_runs():
    """By script, since the sequences begin alike."""
    return {}


@pytest.mark.parametrize("seed", range(4))
async def test_each_verdict_is_that_of_a_fresh_run_stopped_there(tmp_path, fresh_runs, seed):
    """The fresh run is Harbor's own, of one plain script, and shares no code with the playback."""
    commands = ["echo 42 > answer", *random.Random(seed).choices(MOVES, k=5)]
    two_tests(tmp_path)
    foreign_trial(tmp_path / "job/t", *commands)
    grades = (await replayed(tmp_path)).replay.grades
    for count in range(len(commands) + 1):
        if (script := "\n".join(commands[:count])) not in fresh_runs:
            fresh = two_tests(tmp_path / f"fresh-{count}", solution=script, test=TEST)
            fresh_runs[script] = read(Found(str((await run_trial(fresh, tmp_path))[1]), "", 0))
        trial = fresh_runs[script]
        grade = [grade for grade in grades if grade.step <= count + 1][-1]
        assert (grade.reward, statuses(grade.tests)) == (trial.reward, statuses(trial.verifier.tests)), count
