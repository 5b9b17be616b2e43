"""How long an import makes its user wait, with and without worker processes.

    python -m benchmarks.workers FOLDER...

The threshold in `runner/importing/reading.py` should lie where the two times meet.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from runner.importing.reading import Order, _cost
from store.readers import discover

_IMPORT = """
import sys
from runner.importing import reading
from runner.cli.main import main
reading._PARALLEL_BYTES = float(sys.argv.pop(1))
main()
"""


def wait_s(folder: Path, threshold: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        began = time.perf_counter()
        words = [threshold, "import", folder, "--db", Path(scratch, "store.duckdb")]
        subprocess.run([sys.executable, "-c", _IMPORT, *words], check=True, capture_output=True)
        return time.perf_counter() - began


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        cost = sum(_cost(Order(found, "", None)) for found in discover([folder]))
        rounds = [(wait_s(folder, "inf"), wait_s(folder, "0")) for _ in range(5)]
        alone, workers = map(statistics.median, zip(*rounds, strict=True))
        print(f"{folder.name}: {cost / 2**20:.0f} MB, alone {alone:.2f} s, with workers {workers:.2f} s")
