"""Two real experiments with the credulous rule agent, on made-up rooms, and a router fitted on the first."""

import random
import shutil
import subprocess

from tests.forkserver import stand_in

_THINGS = {
    "train": "basket bottle button candle carpet carrot cookie folder hammer helmet jacket kettle magnet "
    "pencil pillow sponge",
    "test": "apple brush clock glove knife lemon phone plate spoon towel",
}


def _write_rooms(folder):
    """Where the mug lies early, a fault can hide it. The things beside it tell the rooms apart."""
    folder.mkdir()
    chance = random.Random(folder.name)
    for n, thing in enumerate(_THINGS[folder.name].split()):
        shelves = {k: [f"{thing} {k}"] for k in range(1, 9)}
        for mug, shelf in enumerate((chance.choice([2, 2, 3]), chance.randint(4, 8)), 1):
            shelves[shelf].append(f"mug {mug}")
        places = "".join(f'"shelf {k}" = {things}\n' for k, things in shelves.items())
        text = f'task = "put two mug in sofa."\n[places]\n{places}"sofa 1" = []\n'
        (folder / f"{folder.name}-{n}.room.toml").write_text(text)


def run_experiments(home):
    """The jobs `train` and `test`, and router.json. Returns a way to run more commands on their store."""

    def run(*words):
        subprocess.run([stand_in(), *words, "--db", "stepgrid.duckdb"], cwd=home, check=True)

    for name in _THINGS:
        _write_rooms(home / name)
        design = ("--condition", "clean,stale-2,missing", "--delay", "1,2,4")
        run("paired", name, "-a", "credulous", *design, "--job-name", name)
    run("router", "fit", "train")
    return run


def experiments(tmp_path_factory, into):
    """Copy the store and router.json into a test's folder, and return the folder of the test rooms."""
    home = tmp_path_factory.getbasetemp() / "router-rooms"
    if not (home / "router.json").exists():
        home.mkdir()
        run_experiments(home)
    for name in ("stepgrid.duckdb", "router.json"):
        shutil.copy(home / name, into)
    return home / "test"
