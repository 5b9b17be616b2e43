"""The interval's coverage and the test's false alarms, by simulation; and the time that reports take."""

import argparse
import io
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.synthetic import multiply, write_job
from rules.analysis.effect import Conclusion, Pair, measure
from rules.analysis.rates import ALPHA, Score
from runner.cli.options import Format
from runner.cli.output import print_report
from runner.importing import import_paths, open_store
from runner.reports.compare import pairs_file_report
from runner.reports.pairs_file import COLUMNS
from runner.reports.summary import summary_report


class Design(NamedTuple):
    name: str
    tasks: int
    pairs: int = 1
    attempts: tuple[int, int] = (1, 1)


DESIGNS = [
    Design("24 tasks", 24),
    Design("89 tasks", 89),
    Design("500 tasks", 500),
    Design("89 tasks, k = 5", 89, attempts=(5, 5)),
    Design("89 tasks, k = 1 against 5", 89, attempts=(1, 5)),
    Design("75 tasks, 16 pairs each", 75, pairs=16),
]


def draw_pairs(design: Design, lift: float, random: np.random.Generator) -> list[Pair]:
    """A task's two pass rates are a shared difficulty plus a part of each side's own, so its pairs correlate.

    B then turns the share `lift` of its failures into passes. Half of all runs fail: the effect is lift / 2.
    """
    shared, own_a, own_b = random.beta(0.5, 0.5, (3, design.tasks, 1))
    a, b = 0.7 * shared + 0.3 * own_a, 0.7 * shared + 0.3 * own_b
    size = (design.tasks, design.pairs)
    k_a, k_b = design.attempts
    before, after = (
        random.binomial(k_a, a, size).tolist(),
        random.binomial(k_b, b + lift * (1 - b), size).tolist(),
    )
    return [
        Pair(str(task), Score(ours, k_a), Score(theirs, k_b))
        for task in range(design.tasks)
        for ours, theirs in zip(before[task], after[task], strict=True)
    ]


def simulate(runs: int) -> None:
    print(f"{runs:,} simulated comparisons a figure. Goals: coverage near 95%, false alarms at most 5%.")
    print(f"{'':28}{'coverage':>10}{'p < 0.05':>10}{'false alarms':>14}{'+10 points found':>18}")
    for seed, design in enumerate(DESIGNS):
        random = np.random.default_rng(seed)
        alike = [measure(draw_pairs(design, 0, random)) for _ in range(runs)]
        lifted = [measure(draw_pairs(design, 0.2, random)) for _ in range(runs)]
        covered = sum(effect.estimate.low <= 10 <= effect.estimate.high for effect in lifted) / runs
        small = sum(effect.estimate.p < ALPHA for effect in alike) / runs
        alarms = sum(effect.conclusion is not Conclusion.NOT_ENOUGH_EVIDENCE for effect in alike) / runs
        found = sum(effect.conclusion is Conclusion.BETTER for effect in lifted) / runs
        print(f"{design.name:28}{covered:10.1%}{small:10.1%}{alarms:14.1%}{found:18.1%}")


def timed(name: str, work: Callable[[], object], goal: str = "") -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    with redirect_stdout(io.StringIO()):
        work()
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} CPU-s{goal}")


def time_pairs(folder: Path, pairs: int) -> None:
    random = np.random.default_rng(0)
    for each in (1, 16):
        drawn = draw_pairs(Design("", pairs // each, each), 0.2, random)
        rows = (f"{p.task},c{n % each},0,{p.before.passed},{p.after.passed}" for n, p in enumerate(drawn))
        file = folder / "pairs.csv"
        file.write_text("\n".join([",".join(COLUMNS), *rows]))
        name = f"read, compare and print {len(drawn):,} pairs, {each} a task"
        timed(
            name,
            lambda file=file: print_report(pairs_file_report(file), Format.TABLE),
            " (goal: 10,000 in under 1 s)",
        )


def time_summary(folder: Path, trials: int) -> None:
    store = open_store(folder / "stepgrid.duckdb", create=True)
    each = min(trials, 2000)
    import_paths(store, [write_job(folder / "job", each, steps=4)])
    multiply(store, trials // each)
    timed(
        f"summary of {trials // each * each:,} trials",
        lambda: print_report(summary_report(store, brief=True), Format.TABLE),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="simulated comparisons a figure; 0 skips them")
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--trials", type=int, default=100_000, help="in the summary's store; 0 skips it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        time_pairs(Path(scratch), options.pairs)
        if options.trials:
            time_summary(Path(scratch), options.trials)
    if options.runs:
        simulate(options.runs)
