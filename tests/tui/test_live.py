"""The reviewer beside other processes: the importer, a fork, and someone who holds the store."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from runner.importing import import_paths
from store.db.database import Store
from tests.forkserver import Forked
from tests.runner.batch.support import make_tasks
from tests.runner.replay.support import foreign_trial, two_tests
from tests.runner.sandbox.support import needs_sandbox
from tests.tui.driving import drive
from tests.tui.made_up import bash, imported, step, write_nightly, write_trial
from tui.screens import store_watch as watch
from tui.screens.compare.experiment import ExperimentScreen

pytestmark = pytest.mark.usefixtures("forked_children")

# The reviewer may be looking into the store at this moment.
HOLD = """
import duckdb, sys
while True:
    try:
        held = duckdb.connect(sys.argv[1])
        break
    except duckdb.IOException:
        pass
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def held(db):
    with Forked([sys.executable, "-c", HOLD, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield holder


async def test_trials_and_steps_arrive_without_moving_the_cursor(tmp_path, nightly):
    job, steps = tmp_path / "growing", [step(bash("ls")), step(bash("cat notes"))]
    job.mkdir()
    async with drive(nightly, paths=[job]) as ui:
        assert "Looking for trials" in ui.text()
        write_trial(job, "middle", steps, reward=None)
        await ui.until(lambda: "1 running" in ui.text())
        assert "adder" not in ui.text()
        await ui.press("h")
        write_trial(job, "middle", [*steps, step(bash("touch done"))], reward=None)
        write_trial(job, "first", steps, 1)
        await ui.until(lambda: "✓ first" in ui.text() and re.search("○ +≡ +◆", ui.text()))
        assert (ui.app.grid.table.trial.task, ui.app.grid.step_number) == ("middle", 2)
        await ui.press("enter")
        write_trial(job, "middle", [*steps, step(bash("touch done")), step(message="It is done.")])
        await ui.until(lambda: "2 of 5" in ui.text() and "False claim" in ui.text())
        await ui.press("q", "escape")
        assert "adder" in ui.text()


async def test_an_empty_store_says_what_to_do_and_imports(tmp_path, db):
    async with drive(db, live=True) as ui:
        assert "holds no trials yet" in ui.text() and "runner view JOBDIR" in ui.text()
        assert "i import" in ui.lines()[-1] and "reject" not in ui.lines()[-1]
        await ui.press("i")
        await ui.answer("nowhere")
        await ui.until(lambda: f"{Path.cwd()}/nowhere: no such file or folder" in ui.notices())
        await ui.press("i")
        ui.app.screen.focused.value = str(write_nightly(tmp_path))
        await ui.press("enter")
        await ui.until(lambda: "✗ adder" in ui.text())
        assert "x" in ui.app.screen.active_bindings


async def test_a_cursor_left_on_a_batchs_first_reference_run_goes_to_the_first_attempt(tmp_path, db):
    job = tmp_path / "job"
    imported(db, write_trial(job, "adder", [], 1, name="reference", agent="oracle"))
    async with drive(db) as ui:
        assert ui.app.grid.table.trial.role == "oracle"
        imported(db, write_trial(job, "adder", [step(bash("ls"))]))
        await ui.until(lambda: "2 trials" in ui.text())
        assert ui.app.grid.table.trial.role == "attempt"


async def test_an_idle_reviewer_leaves_the_store_alone(nightly, monkeypatch):
    monkeypatch.setattr(watch, "_ANYWAY_S", 3600)
    async with drive(nightly) as ui:
        ui.app.store_watch.look()
        await ui.settle()
        with held(nightly):
            ui.app.store_watch.tick()
            await ui.settle()
            assert ui.app.context.held is None


async def test_a_held_store_shows_a_banner_and_is_caught_up_with(nightly):
    async with drive(nightly) as ui:
        with held(nightly) as holder:
            await ui.until(lambda: f"(PID {holder.command_pid})" in ui.text())
            await ui.pilot.press("x", "2")
            await ui.until(lambda: "once the store is free" in ui.text())
        await ui.until(lambda: "PID" not in ui.text() and "2 to review" in ui.text())


async def test_the_preview_does_not_show_another_trial_while_the_store_is_held(nightly):
    async with drive(nightly) as ui:
        with held(nightly):
            await ui.pilot.press("j")
            await ui.until(lambda: "adder__1" not in ui.text() and "is held by" in ui.text())
        await ui.until(lambda: "backup__1" in ui.text())


async def test_a_store_that_is_held_at_the_start_loads_when_it_is_freed(nightly):
    with held(nightly) as holder:
        async with drive(nightly) as ui:
            assert "is held by" in ui.text()
            holder.stdin.close()
            await ui.until(lambda: "5 trials" in ui.text() and "is held by" not in ui.text())


@needs_sandbox
async def test_a_fork_runs_and_opens_as_an_experiment(runner, db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    looks = {"calls": [{"tool": "bash", "arguments": {"command": "ls"}}]}
    (tmp_path / "scripts/t0").mkdir(parents=True)
    (tmp_path / "scripts/t0/looks.json").write_text(json.dumps({"replies": [looks] * 3}))
    runner("batch", make_tasks(tmp_path, 1), "-a", "scripted")
    async with drive(db, live=True) as ui:
        await ui.press("0", "l", "l", "enter", "f", "6")
        await ui.answer("lots")
        assert "give a whole number" in ui.text()
        await ui.press("f", "p")
        await ui.answer("2")
        await ui.press("1")
        await ui.answer("Look again.")
        await ui.until(lambda: isinstance(ui.app.screen, ExperimentScreen) or ui.notices())
        assert not ui.notices()
    [(asked,)] = Store(db).query("select count(*) from steps where message = 'Look again.'")
    assert asked == 2


async def test_a_reload_lets_the_load_under_way_end_and_only_the_latest_waits(nightly):
    async with drive(nightly) as ui:
        shown = []
        for n in range(4):
            ui.app.grid.reload(lambda n=n: n, shown.append, "test")
        await ui.settle()
        assert shown == [0, 3]


@needs_sandbox
async def test_one_key_replays_the_trial_and_charts_its_tests(db, tmp_path):
    task = two_tests(tmp_path)
    foreign_trial(tmp_path / "job/t", "echo 42 > answer", "touch junk", tests="PASSED FAILED")
    import_paths(Store(db, create=True), [tmp_path / "job"])
    async with drive(db, live=True) as ui:
        await ui.press("enter", "R")
        ui.app.screen.dismiss(str(task))
        await ui.until(lambda: ("tidy" in ui.text() and "faithful" in ui.text()) or ui.notices())
        assert not ui.notices()
        assert "passed, then broke at step 3" in ui.line(" task ")
        assert re.search(r"▇+·+ +tidy", ui.line(" tests "))


async def test_work_that_is_asked_of_a_closed_screen_is_dropped(nightly):
    async with drive(nightly) as ui:
        await ui.press("S")
        closed = ui.app.screen
        await ui.press("q")
        await ui.until(lambda: not closed.is_attached)
        reached = []
        closed.load(lambda: reached.append(closed.store), reached.append, "late")
        await ui.settle()
        assert ui.app.screen is ui.app.grid and ui.app.return_code is None
    ui.app.store_watch.tick()  # The app's timers stop only after its screens have closed.
    assert reached == []
