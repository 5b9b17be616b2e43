"""A router fitted on valid_unseen with the credulous rule agent, and evaluated on valid_seen."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.importing import cost_of
from rules.analysis.router.model import load_router
from store.db.database import Store
from store.queries.names import find_job
from tui.router.reading import study_router


def measure(data: Path, games: int, scratch: Path) -> None:
    db = scratch / "store.duckdb"
    common = ("-a", "credulous", "-l", games, "-o", scratch, "--db", db)
    for split in ("valid_unseen", "valid_seen"):
        cost_of("paired", data / split, *common, "--delay", "1,2,4", "--job-name", split)
    for weight in (2, 1):
        file = scratch / f"weight-{weight}.json"
        print(f"λ = {weight}")
        fit = cost_of("router", "fit", "valid_unseen", "--harm-weight", weight, "-o", file, "--db", db)
        print(f"  fit   {fit} (goal: 10 s)")
        faults = ("--fault", "clean,stale-1,stale-2,missing", "--fault-at", "valid_seen")
        print(f"  live  {cost_of('batch', data / 'valid_seen', *common, '--router', file, *faults)}")
        print(f"  eval  {cost_of('router', 'eval', file, 'valid_seen', '--db', db)}")
        store = Store(db)
        study = study_router(store, find_job(store, "valid_seen"), load_router(file), file.name)
        for policy, result in study.found.results["all"].items():
            effect, refreshed = result.effect, result.intervention_rate
            print(f"  {policy:13} {effect.after:.1%} of {effect.pairs} passed, {refreshed:.1%} refreshed")


def main() -> None:
    downloaded = Path(os.environ.get("ALFWORLD_DATA", "~/.cache/alfworld"), "json_2.1.1").expanduser()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=downloaded, help="the folder that holds the splits")
    parser.add_argument("--games", type=int, default=140, help="of each split, at most")
    options = parser.parse_args()
    if not (options.data / "valid_unseen").is_dir():
        parser.error(f"no valid_unseen in {options.data}: give --data")
    with tempfile.TemporaryDirectory() as scratch:
        measure(options.data, options.games, Path(scratch))


if __name__ == "__main__":
    main()
