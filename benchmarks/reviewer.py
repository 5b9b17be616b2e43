"""The reviewer's speed and memory, from the far side of a pty: key in, drawn text out."""

import argparse
import json
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.synthetic import multiply, write_job
from runner.importing import import_paths
from store.db.database import Store
from tests.tui.terminal import Terminal

_SEED_TRIALS = 1000
_SIZE = (200, 60)
_KEYS = 100
# The cursor must have rows to go down to.
_FEWEST = 200


def report(what: str, figure: float, goal: float | None, unit: str = "ms") -> None:
    verdict = "" if goal is None else f"goal {goal:,} {unit}" + "  MISSED" * (figure > goal)
    print(f"{what:<52}{figure:>9,.1f} {unit:<4}{verdict}", flush=True)


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def rest(terminal: Terminal, quiet_s: float = 0.1) -> None:
    while terminal.read(quiet_s):
        pass


def repeat(terminal: Terminal, keys: str, then: str, times: int = _KEYS) -> list[float]:
    """Press at about the pace of a quick finger."""
    found = []
    for _ in range(times):
        rest(terminal, 0.06)
        found.append(timed(partial(terminal.press, keys, then)))
    return found


def report_keys(what: str, times: list[float]) -> None:
    report(f"{what}, median", statistics.median(times), 16)
    report(f"{what}, 95th percentile", statistics.quantiles(times, n=20)[-1], None)


def open_trials(terminal: Terminal, *, at_once: bool = False, times: int = 20) -> float:
    """The grid reads the cursor's trial ahead. `at_once` sends j with Enter, and so leaves it no time to."""
    opened = []
    for _ in range(times):
        if not at_once:
            repeat(terminal, "j", "▌", 1)
        rest(terminal, 0.2)
        opened.append(timed(partial(terminal.press, "j\r" if at_once else "\r", "▎")))
        repeat(terminal, "q", "stepgrid", 1)
    return statistics.median(opened)


def walk_a_trial(terminal: Terminal) -> list[float]:
    """The next one, from its first step. One trial has too few steps for a 95th percentile."""
    repeat(terminal, "j", "▌", 1)
    terminal.press("\r", "▎")
    terminal.press("0", "1 of")
    times = repeat(terminal, "l", " of ", 18)
    repeat(terminal, "q", "stepgrid", 1)
    return times


def label(terminal: Terminal) -> float:
    """Tag the failure under the cursor, wait until the header has one fewer to review, and undo it."""
    waiting = int(re.findall(rb" ([\d,]+) to review", terminal.written)[-1].replace(b",", b""))
    terminal.press("t", "A tag of your own")
    terminal.press("environment\r", "A note on")
    took = timed(partial(terminal.press, "\r", f" {waiting - 1:,} to review"))
    terminal.press("u", "Undone")
    return took


def make_store(folder: Path, trials: int) -> Path:
    db = folder / f"{trials}.duckdb"
    if not db.exists():
        seeds = min(trials, _SEED_TRIALS)
        if not (job := folder / f"job-{seeds}").exists():
            write_job(job, seeds)
        import_paths(store := Store(db, create=True), [job])
        multiply(store, trials // seeds)
    return db


def browse(db: Path, trials: int) -> None:
    began = time.perf_counter()
    with Terminal("--db", db, size=_SIZE) as terminal:
        terminal.wait_for("▌")
        report(f"first screen of {trials:,} trials", (time.perf_counter() - began) * 1000, 1000)
        terminal.wait_for(f"{trials:,} trials  ✓")
        report("all rows loaded", (time.perf_counter() - began) * 1000, None)
        rest(terminal, 3)
        report_keys("j in the grid", repeat(terminal, "j", "▌"))
        report("a trial opened, median", open_trials(terminal), 100)
        report("j and Enter at once, so not yet read, median", open_trials(terminal, at_once=True), 100)
        terminal.press("p")
        report("a trial opened with the preview hidden, median", open_trials(terminal), 100)
        terminal.press("p")
        report_keys("l in a trial", [took for _ in range(6) for took in walk_a_trial(terminal)])
        report("failures filtered", timed(partial(terminal.press, "o", "esc clears")), None)
        rest(terminal, 1)
        report("a label saved and counted", label(terminal), None)
        status = Path(f"/proc/{terminal.process.pid}/status")
        peak = (
            int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
            if status.exists()
            else psutil.Process(terminal.process.pid).memory_info().rss
        )
        report("peak memory", peak / 1e6, 400, "MB")


def search(db: Path, trials: int) -> None:
    with Terminal("--db", db, size=_SIZE) as terminal:
        terminal.wait_for(f"{trials:,} trials  ✓")
        rest(terminal, 3)
        for text, then, what, goal in (
            ("could not find", f"of {trials:,} trials  ✓", "first hits of a search", 300),
            ("no such text", "no such text 0 steps", f"{trials:,} trials searched to the end", None),
        ):
            terminal.press("/", "Search")
            terminal.press(text, text)
            rest(terminal)
            report(what, timed(partial(terminal.press, "\r", then)), goal)
            terminal.press("\x1b", f" {trials:,} trials  ✓")
            rest(terminal, 1)


def large_trials(folder: Path) -> None:
    for name, steps, output, what in (
        ("long", 10_000, "some output\n" * 20, "a 10,000-step trial"),
        ("loud", 3, "a line of output, fifty characters long, and more\n" * 100_000, "a 5 MB output"),
    ):
        call = {"tool_call_id": "c", "function_name": "bash", "arguments": {"command": "cat log"}}
        reply = {"results": [{"source_call_id": "c", "content": output}]}
        made = [{"step_id": n, "source": "agent", "message": f"Step {n}."} for n in range(1, steps + 1)]
        for step in made if name == "long" else made[-1:]:
            step |= {"tool_calls": [call], "observation": reply}
        files = {"first": [{"step_id": 1, "source": "user", "message": "A small trial."}], name: made}
        for stem, held in files.items():
            trajectory = {"schema_version": "ATIF-v1.7", "agent": {"name": "synthetic"}, "steps": held}
            (folder / f"{stem}.json").write_text(json.dumps(trajectory))
        db = folder / f"{name}.duckdb"
        import_paths(Store(db, create=True), [folder / f"{stem}.json" for stem in files])
        with Terminal("--db", db, size=_SIZE) as terminal:
            terminal.wait_for("A small trial.")
            rest(terminal, 3)
            # Coming from the row above, the time includes reading the trial from the store.
            report(f"{what} opened", timed(partial(terminal.press, "j\r", "▎")), 500)
            if name == "loud":
                rest(terminal)
                report(f"{what} unfolded", timed(partial(terminal.press, "o", "fifty characters")), 500)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000, help="200 to 1,000, or a multiple of 1,000")
    parser.add_argument("--keep", type=Path, help="a folder in which the stores are kept for the next run")
    options = parser.parse_args()
    if options.trials < _FEWEST or (options.trials > _SEED_TRIALS and options.trials % _SEED_TRIALS):
        parser.error(f"--trials is {_FEWEST} to {_SEED_TRIALS:,}, or a multiple of {_SEED_TRIALS:,}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        browse(db := make_store(folder, options.trials), options.trials)
        search(db, options.trials)
        large_trials(folder)


if __name__ == "__main__":
    main()
