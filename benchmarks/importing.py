"""Import, re-import, summary and the store's size, on a synthetic job. Each is the whole `runner` command."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.synthetic import write_job


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s, {self.cpu_s:.2f} CPU-s, {self.peak_mb:.0f} MB"


def cost_of(*words: object) -> Cost:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("runner"), *map(str, words)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"runner {words[0]} failed")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb)


def measure(source: Path, db: Path) -> None:
    start = time.process_time()
    for file in source.rglob("trajectory.json"):
        json.loads(file.read_bytes())
    parse_s = time.process_time() - start
    source_mb = sum(file.stat().st_size for file in source.rglob("*") if file.is_file()) / 2**20

    first = cost_of("import", source, "--db", db)
    print(f"import     {first}; {first.cpu_s / parse_s:.1f} times a plain JSON parse, start-up included")
    print(f"re-import  {min(cost_of('import', source, '--db', db) for _ in range(3))}")
    print(f"summary    {min(cost_of('summary', '--db', db) for _ in range(3))}")
    store_mb = db.stat().st_size / 2**20
    print(f"store      {store_mb:.1f} MB, {store_mb / source_mb:.0%} of the source's {source_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--source", type=Path, help="real jobs, in place of the synthetic one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = options.source or write_job(Path(scratch, "job"), options.trials)
        measure(source, Path(scratch, "store.duckdb"))


if __name__ == "__main__":
    main()
