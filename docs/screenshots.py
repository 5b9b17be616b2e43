"""Remake docs/images from the samples: `python -m docs.screenshots`. It needs a sandbox."""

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
SCENES = {
    ("batch", SAMPLES / "tasks", "-a", "scripted", "--job-name", "samples"): {
        "grid": ((112, 34), "dark", [*"jjjjj"]),
        "trial": ((150, 34), "dark", ["f", *"false", "enter", "G", "$", "enter"]),
        "workspace": ((100, 24), "light", ["f", *"pagination", "enter", "o", "enter", "0", ">"]),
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
    for command, scenes in SCENES.items():
        with tempfile.TemporaryDirectory() as scratch:
            db = Path(scratch, "stepgrid.duckdb")
            runner = Path(sys.executable).with_name("runner")
            subprocess.run([runner, *command, "--db", db], cwd=scratch, check=True)
            for name, scene in scenes.items():
                asyncio.run(shoot(db, name, *scene))


if __name__ == "__main__":
    main()
