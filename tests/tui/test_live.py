"""The reviewer beside other processes: the importer, a fork, and someone who holds the store."""

import subprocess
import sys
from contextlib import contextmanager

from runner.bundled import SAMPLES
from store.database import Store
from tests.runner.sandbox.support import needs_sandbox
from tests.tui.driving import drive
from tests.tui.made_up import bash, step, write_nightly, write_trial
from tui.compare.experiment import ExperimentScreen

HOLD = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"


@contextmanager
def held(db):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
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
        await ui.until(lambda: "✓ first" in ui.text() and "○ ≡ ◆" in ui.text())
        assert (ui.app.grid.table.trial.task, ui.app.grid.step_number) == ("middle", 2)
        await ui.press("enter")
        write_trial(job, "middle", [*steps, step(bash("touch done")), step(message="It is done.")])
        await ui.until(lambda: "2 of 5" in ui.text() and "False claim" in ui.text())
        await ui.press("q", "escape")
        assert "adder" in ui.text()


async def test_an_empty_store_says_what_to_do_and_imports(tmp_path, db):
    async with drive(db, live=True) as ui:
        assert "holds no trials yet" in ui.text() and "runner view JOBDIR" in ui.text()
        await ui.press("i")
        await ui.answer("nowhere")
        await ui.until(lambda: "no such file" in ui.text())
        await ui.press("i")
        ui.app.screen.focused.value = str(write_nightly(tmp_path))
        await ui.press("enter")
        await ui.until(lambda: "✗ adder" in ui.text())


async def test_a_held_store_shows_a_banner_and_is_caught_up_with(nightly):
    async with drive(nightly) as ui:
        with held(nightly) as holder:
            await ui.until(lambda: f"(PID {holder.pid})" in ui.text())
            await ui.pilot.press("x", "2")
            await ui.until(lambda: "once the store is free" in ui.text())
        await ui.until(lambda: "PID" not in ui.text() and "2 to review" in ui.text())


async def test_a_store_that_is_held_at_the_start_loads_when_it_is_freed(nightly):
    with held(nightly) as holder:
        async with drive(nightly) as ui:
            assert "is held by" in ui.text()
            holder.stdin.close()
            await ui.until(lambda: "5 trials" in ui.text() and "is held by" not in ui.text())


@needs_sandbox
async def test_a_fork_runs_and_opens_as_an_experiment(runner, db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner("batch", SAMPLES / "tasks/tls-certificate", "-a", "scripted")
    async with drive(db, live=True) as ui:
        await ui.press("0", "l", "l", "enter", "f", "1")
        await ui.answer("Look again.")
        await ui.until(lambda: ui.app.working)
        await ui.until(lambda: not ui.app.working)
        assert isinstance(ui.app.screen, ExperimentScreen), ui.text()
    [(asked,)] = Store(db).query("select count(*) from steps where message = 'Look again.'")
    assert asked == 1
