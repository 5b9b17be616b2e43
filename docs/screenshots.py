"""Remake docs/images from the samples: `python -m docs.screenshots [NAME...]`. It needs a sandbox."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

from docs.pictures import picture
from runner.bundled import SAMPLES
from tests.tui.driving import drive

IMAGES = Path(__file__).parent / "images"

# For each command that fills a store: its pictures, each with a size, a theme and the keys that lead to it.
# One trial at a time keeps the rows in the same order from run to run.
SCENES = {
    ("batch", SAMPLES / "tasks", "-a", "scripted", "-n", "1", "--job-name", "samples"): {
        "grid": ((149, 37), "dark", [*"j" * 15]),
        "trial": ((140, 32), "dark", ["f", *"false", "enter", "f", *"tls", "enter", "enter"]),
        "workspace": ((100, 24), "light", ["f", *"pagination", "enter", "o", "o", "enter", "$", "<"]),
        "sql": ((100, 18), "dark", [":", "ctrl+o", "3"]),
    },
    ("paired", SAMPLES / "games", "-a", "credulous", "--job-name", "recovery-demo"): {
        "compare-experiment": ((100, 25), "dark", ["c", "g", "enter"]),
        "compare-pair": ((110, 35), "dark", ["c", "g", "enter", *"jjjjjj", "enter", "enter", "["]),
    },
}


async def shoot(db: Path, name: str, size: tuple[int, int], theme: str, keys: list[str]) -> None:
    async with drive(db, size, theme=theme) as ui:
        await ui.press(*keys)
        picture(ui.app, IMAGES / f"{name}.png", zoom=2)


def main() -> None:
    for command, all_scenes in SCENES.items():
        scenes = {name: scene for name, scene in all_scenes.items() if name in (sys.argv[1:] or all_scenes)}
        if not scenes:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            db = Path(scratch, "stepgrid.duckdb")
            runner = Path(sys.executable).with_name("runner")
            subprocess.run([runner, *command, "--db", db], cwd=scratch, check=True)
            for name, scene in scenes.items():
                asyncio.run(shoot(db, name, *scene))


if __name__ == "__main__":
    main()
