"""Remake the router's images, from the made-up rooms of its tests: `python -m docs.router_screenshots`."""

import asyncio
import tempfile
from pathlib import Path

from docs.screenshots import shoot
from tests.runner.router.rooms import run_experiments

_OPEN = ["c", "/", *"router.json", "enter"]
SCENES = {
    "router-policies": ((100, 34), "dark", _OPEN),
    "router-pair": ((136, 34), "dark", [*_OPEN, "enter", "enter"]),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = run_experiments(Path(scratch))
        faults = ("--fault", "clean,stale-2,missing", "--fault-at", "test")
        run("batch", "test", "-a", "credulous", "--router", "router.json", *faults)
        run("router", "eval", "router.json", "test")
        for name, scene in SCENES.items():
            asyncio.run(shoot(Path(scratch, "stepgrid.duckdb"), name, *scene))


if __name__ == "__main__":
    main()
