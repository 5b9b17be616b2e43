"""How long grouping takes, on made-up failures whose messages come from a seed."""

import argparse
import random
import tempfile
import time
from pathlib import Path

from rules.case import Case
from rules.review import review_all
from rules.settings import Settings
from runner.importing import open_store
from store.db.database import Store
from store.db.selection import Selection
from store.queries.tasks import task_matrix
from store.records import Call, Job, Source, Status, Step, TestResult, Trial, Verifier
from store.writing.rows import Reading, rows_of
from store.writing.saving import save
from tui.reports.groups import read_groups


def fill(store: Store, failures: int) -> None:
    """Half as many passes again. Each trial has two tool errors, and each failure two failing tests."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(3000)]
    templates = [rng.choices(words, k=rng.randint(4, 12)) for _ in range(300)]

    def message() -> str:
        said = [*templates[int(rng.paretovariate(0.5)) % len(templates)], rng.choice(words)]
        return f"error: {' '.join(said)} in /app/{rng.choice(words)}.py, line {rng.randrange(500)}"

    readings = []
    for n in range(failures * 3 // 2):
        failed, job = n % 3 > 0, Job(f"job-{n // 1000}", f"/jobs/{n // 1000}")
        calls = [Call("bash", {}, "make", message(), 1, Status.FAILED) for _ in range(2)]
        steps = [Step(1, Source.AGENT, calls=calls), Step(2, Source.AGENT, "The task is complete.")]
        tests = [TestResult(f"t.py::test_{k}", "failed", message()) for k in range(2 * failed)]
        trial = Trial(f"{job.path}/{n}", str(n), job, str(n), str(n), task=f"task-{n % 500}", steps=steps)
        trial.reward, trial.verifier = float(not failed), Verifier(True, tests=tests)
        [review] = review_all([Case(trial)], Settings())
        rows = rows_of(trial, review, rules_version="", oracle_failed=False)
        readings.append(Reading(rows, "", 0))
    save(store, readings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--failures", type=int, default=10_000)
    parser.add_argument("--db", type=Path, help="Keep the store here.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(options.db or Path(folder) / "s.duckdb", create=True)
        fill(store, options.failures)
        for name, work in (
            ("groups, loading scikit-learn and merging", read_groups),
            ("groups, again", read_groups),
            ("tasks and tests", task_matrix),
        ):
            wall, cpu = time.perf_counter(), time.process_time()
            work(store, Selection())
            print(f"{name}: {time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} CPU-s")
        [(before, after)] = store.query(
            "select count(*), count(distinct (source, merged)) from stored.merges"
        )
        print(f"{options.failures:,} failures; {before:,} distinct messages merged into {after:,}")


if __name__ == "__main__":
    main()
