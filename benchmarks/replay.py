"""What a replay costs, against its commands and gradings alone.

    python -m benchmarks.replay                          # the sample scripts, on bubblewrap
    python -m benchmarks.replay STORE TASKS TRIAL_ID...  # stored trials, on $STEPGRID_SANDBOX or Docker

"Alone" starts one sandbox, sends it the same calls, and runs the verifier there as often as the replay did.
It looks for no change and makes no copy, so its verdicts are worthless. The samples are measured twice: as
they are, with a verifier in a sandbox of its own, and with the verifier in the agent's, with snapshots.
"""

import asyncio
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from runner.bundled import SAMPLES
from runner.offline import stay_offline

stay_offline()

from runner.agent.shell import SandboxShell  # noqa: E402
from runner.planning.spec import Spec  # noqa: E402
from runner.playback.player import Player  # noqa: E402
from runner.replay.job import ReplayJob, Request  # noqa: E402
from runner.replay.sandbox import TaskSandbox  # noqa: E402
from store.db.database import Store  # noqa: E402
from store.queries.trials import load_trial  # noqa: E402

SCRIPTS = ("date-regex/tests-and-mends", "log-summary/adds-a-total", "fix-pagination/reproduces-first")
gradings: Counter[int] = Counter()
_grade = TaskSandbox.grade


async def _counted(sandbox, step, *rest):
    gradings[step] += 1
    return await _grade(sandbox, step, *rest)


async def measure(title, store, tasks, trial_ids, backend=None):
    replays = alone = 0.0
    count = 0
    for trial_id in trial_ids:
        job = ReplayJob(store, Spec(tasks=[str(tasks)], backend=backend), Request(again=True))
        await job.plan([trial_id])
        [entry] = job.entries
        async with job.sandbox(entry.task):  # Or the first side would pay for the image's build.
            gradings.clear()
        began = time.monotonic()
        await job.run(lambda done, total: None)
        replays += time.monotonic() - began
        assert not entry.problem, entry.problem
        count += gradings.total()

        script = job.script(load_trial(store, trial_id))
        began = time.monotonic()
        async with job.sandbox(entry.task) as sandbox:
            player = await Player.start(await SandboxShell.start(sandbox.agent_environment, 120), None, None)
            for step in [None, *script.steps]:
                if step:
                    step.files.clear()
                    await player.play(step)
                for _ in range(gradings[step.number if step else 0]):
                    await _grade(sandbox, 0, 1, False)
        alone += time.monotonic() - began
    print(
        f"{title}: {count} gradings, replay {replays:.1f} s, alone {alone:.1f} s, ratio {replays / alone:.2f}"
    )


async def samples(folder):
    for script in SCRIPTS:
        task = script.partition("/")[0]
        shutil.copytree(SAMPLES / "tasks" / task, folder / "tasks" / task)
        (folder / "scripts" / task).mkdir(parents=True)
        shutil.copy(SAMPLES / "scripts" / f"{script}.json", folder / "scripts" / task)
    batch = ["batch", "tasks", "-a", "scripted", "--scripts", "scripts", "-e", "bubblewrap", "--no-oracle"]
    runner = Path(sys.executable).with_name("runner")
    subprocess.run([runner, *batch, "--db", "s.duckdb"], cwd=folder, check=True, capture_output=True)
    store, ids = Store(folder / "s.duckdb"), range(1, len(SCRIPTS) + 1)
    await measure("separate verifier", store, folder / "tasks", ids, "bubblewrap")
    for config in folder.glob("tasks/*/task.toml"):
        config.write_text(config.read_text().replace('"separate"', '"shared"'))
    await measure("shared verifier", store, folder / "tasks", ids, "bubblewrap")


if __name__ == "__main__":
    TaskSandbox.grade = _counted
    if len(sys.argv) > 3:
        asyncio.run(measure("stored trials", Store(Path(sys.argv[1])), sys.argv[2], map(int, sys.argv[3:])))
    else:
        with TemporaryDirectory() as scratch:
            asyncio.run(samples(Path(scratch)))
