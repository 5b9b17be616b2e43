"""A batch: its cost beside `harbor run`, how busy it keeps a server, its memory, and how it survives kills.

Every trial is real: a sandbox, a verifier and the store. The model is a loopback server with fixed replies.
The sandbox is bubblewrap, except in the part `docker`, which runs only when it is named.
"""

import argparse
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from runner.sandbox.backends import BUBBLEWRAP
from store.db.database import Store
from tests.runner.batch.support import SOLVE, SOLVER, make_tasks
from tests.runner.docker.images import DEBIAN, image
from tests.runner.model_server import HANG_UP, Failure, ModelServer, replies, say, turn_of

TASKS = 10
SLOTS = 32
REPLY_S = (3.0, 5.0)
LOOK = say(calls=[("bash", {"command": "ls -la / && seq 200 > notes.txt"})])


def start(folder: Path, program: str, *words: object) -> "subprocess.Popen[bytes]":
    (folder / "temp").mkdir(exist_ok=True)
    with (folder / "log").open("w") as log:
        return subprocess.Popen(
            [Path(sys.executable).with_name(program), *map(str, words)],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(folder / "temp"), "STEPGRID_DB": "stepgrid.duckdb"},
            stdout=log,
            stderr=log,
        )


def start_batch(folder: Path, trials: int, *words: object) -> "subprocess.Popen[bytes]":
    return start(
        folder, "runner", "batch", "tasks", "-e", "bubblewrap", "--no-oracle", "-k", trials // TASKS, *words
    )


def finish(process: "subprocess.Popen[bytes]") -> None:
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, process.args)


def finished(folder: Path) -> int:
    return sum(1 for _ in folder.glob("jobs/*/*/result.json"))


def timed(begin: Callable[[], "subprocess.Popen[bytes]"]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    started, cpu = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    finish(begin())
    return time.monotonic() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def overhead(folder: Path, scale: float) -> str:
    return _beside_harbor(folder, "bubblewrap", BUBBLEWRAP.import_path, TASKS, _rounded(100 * scale) // TASKS)


def docker(folder: Path, scale: float) -> str:
    """`harbor run` has Harbor's own Docker back end."""
    tasks = max(1, round(8 * scale))
    make_tasks(folder / "docker", tasks, dockerfile=f"FROM {image(DEBIAN)}\nWORKDIR /app\n")
    return _beside_harbor(folder / "docker", "docker", "docker", tasks, 1)


def _beside_harbor(folder: Path, backend: str, harbors: str | None, tasks: int, attempts: int) -> str:
    """The two take turns, so that a busy machine slows both."""
    trials, theirs, ours = tasks * attempts, [], []
    same = ("-a", "oracle", "-n", 4, "-k", attempts, "--job-name")
    harbor = partial(start, folder, "harbor", "run", "-p", "tasks", "-e", harbors, "-q", "-y", *same)
    runner = partial(start, folder, "runner", "batch", "tasks", "-e", backend, *same)
    for turn in range(3):
        theirs.append(timed(partial(harbor, f"harbor-{turn}")))
        ours.append(timed(partial(runner, f"ours-{turn}")))
    assert [file.read_text() for file in folder.glob("jobs/*/*/verifier/reward.txt")] == ["1\n"] * 6 * trials
    (wall, cpu), (their_wall, their_cpu) = (map(median, zip(*runs, strict=True)) for runs in (ours, theirs))
    return (
        f"{trials} oracle trials, median of 3: {wall:.1f} s, harbor run {their_wall:.1f} s, "
        f"ratio {wall / their_wall:.2f} (goal: at most 1.1); CPU ratio {cpu / their_cpu:.2f}"
    )


def busy(folder: Path, scale: float) -> str:
    """The share of the server's slots in use, from when the 32nd trial first asks until the last one does."""
    trials, chance = max(_rounded(160 * scale), 2 * SLOTS + 6), random.Random(0)
    choices, spans, openings = replies(LOOK, LOOK, LOOK, SOLVE, say("Done.")), [], []

    def slow(request: dict[str, object]) -> object:
        began = time.monotonic()
        if not turn_of(request):
            openings.append(began)
        time.sleep(chance.uniform(*REPLY_S))
        spans.append((began, time.monotonic()))
        return choices(request)

    with ModelServer(slow) as server:
        finish(start_batch(folder, trials, "-m", "tiny", "--base-url", server.url, "-n", SLOTS))
    first, last = openings[SLOTS - 1], openings[-1]
    used = sum(max(0.0, min(end, last) - max(began, first)) for began, end in spans)
    return (
        f"{trials} trials of five replies that take {REPLY_S[0]:g} to {REPLY_S[1]:g} s, {SLOTS} at once: "
        f"the server's {SLOTS} slots were {used / SLOTS / (last - first):.1%} busy (goal: at least 90%)"
    )


def memory(folder: Path, scale: float) -> str:
    trials = _rounded(1000 * scale)
    fifths: list[list[float]] = [[] for _ in range(5)]
    with ModelServer(SOLVER) as server:
        batch = start_batch(folder, trials, "-m", "tiny", "--base-url", server.url)
        process = psutil.Process(batch.pid)
        while batch.poll() is None:
            if 0 < (done := len(server.requests) // 2) < trials:
                fifths[5 * done // trials].append(process.memory_info().rss / 2**20)
            time.sleep(0.1)
        finish(batch)
    sizes = ", ".join(f"{median(samples):.0f}" for samples in fifths)
    return f"{trials} trials: the runner's median memory in each fifth was {sizes} MB (goal: flat)"


def survival(folder: Path, scale: float) -> str:
    trials, chance, failures = _rounded(200 * scale), random.Random(0), []
    kills = (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL)

    def flaky(request: dict[str, object]) -> object:
        if chance.random() > 0.15:
            return SOLVER(request)
        failures.append(chance.choice([Failure(500), Failure(429), HANG_UP, say(finish_reason="abort")]))
        return failures[-1]

    with ModelServer(flaky) as server:
        # So few retries that some trials are lost to the server, and a later run must make them up.
        words = ("-m", "tiny", "--base-url", server.url, "-n", 8, "--retries", 1)
        left: list[psutil.Process] = []
        for number, how in enumerate(kills, 1):
            batch = start_batch(folder, trials, *words)
            while finished(folder) < trials * number / (len(kills) + 1):
                time.sleep(0.1)
            children = psutil.Process(batch.pid).children(recursive=True)
            batch.send_signal(how)
            batch.wait()
            left += [p for p in psutil.wait_procs(children, 10)[1] if p.status() != psutil.STATUS_ZOMBIE]
        runs = next(number for number in range(1, 10) if not start_batch(folder, trials, *words).wait())
    [(stored, distinct, passed)] = Store(folder / "stepgrid.duckdb").query(
        "select count(*), count(distinct name), count(*) filter (outcome = 'passed') from trials"
    )
    litter = list((folder / "temp").iterdir())
    return (
        f"{trials} trials, {len(kills)} kills, {len(failures)} failed requests, {runs} more runs: "
        f"{finished(folder)} folders, {stored} rows, {distinct} names, {passed} passed (goal: all); "
        f"left behind: {len(left)} processes, {len(litter)} temporary files (goal: 0)"
    )


def _rounded(trials: float) -> int:
    return max(2, round(trials / TASKS)) * TASKS


def main() -> None:
    parts = {part.__name__: part for part in (overhead, busy, memory, survival, docker)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full numbers of trials")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    for name in options.only or [name for name in parts if name != "docker"]:
        with tempfile.TemporaryDirectory() as scratch:
            make_tasks(Path(scratch), TASKS)
            try:
                print(f"{name}: {parts[name](Path(scratch), options.scale)}", flush=True)
            except subprocess.CalledProcessError as error:
                sys.exit(f"{error}\n{Path(scratch, 'log').read_text()}")


if __name__ == "__main__":
    main()
