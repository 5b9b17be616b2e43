"""Two real experiments with the credulous rule agent, on made-up rooms, and a router fitted on the first."""

import random
import shutil
import subprocess
import sys
from pathlib import Path


def _write_rooms(folder, count):
    """Where the mug lies early, a fault can hide it. The things beside it tell the rooms apart."""
    folder.mkdir()
    chance = random.Random(folder.name)
    for n in range(count):
        shelves = {k: [f"{folder.name}{chr(97 + n)} {k}"] for k in range(1, 9)}
        for mug, shelf in enumerate((chance.choice([2, 2, 3]), chance.randint(4, 8)), 1):
            shelves[shelf].append(f"mug {mug}")
        places = "".join(f'"shelf {k}" = {things}\n' for k, things in shelves.items())
        text = f'task = "put two mug in sofa."\n[places]\n{places}"sofa 1" = []\n'
        (folder / f"{folder.name}-{n}.room.toml").write_text(text)


def experiments(tmp_path_factory, into):
    """Copy the store and router.json into a test's folder, and return the folder of the test rooms."""
    home = tmp_path_factory.getbasetemp() / "router-rooms"
    if not (home / "router.json").exists():
        home.mkdir()

        def run(*words):
            program = Path(sys.executable).with_name("runner")
            subprocess.run([program, *words, "--db", "stepgrid.duckdb"], cwd=home, check=True)

        for name, count in ("train", 16), ("test", 10):
            _write_rooms(home / name, count)
            design = ("--condition", "clean,stale-2,missing", "--delay", "1,2,4")
            run("paired", name, "-a", "credulous", *design, "--job-name", name)
        run("router", "fit", "train")
    for name in ("stepgrid.duckdb", "router.json"):
        shutil.copy(home / name, into)
    return home / "test"
