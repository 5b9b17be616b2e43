"""No database or file work on the UI thread. It is checked in a new process, where nothing is loaded yet."""

import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

from store.db.database import Store
from tests.tui.driving import drive
from tests.tui.made_up import call, imported, step, write_trial

TOUR = [
    *("j", "k", "G", "f", "enter", "escape", "s", "2", "b", "/", "a", "enter", "escape", "g", "?", "q"),
    *("enter", *"2345", "x", "u", "J", "J", "J", "J", "J", "1", "g", "3", ">", "d", "r", "q"),
    *("A", ":", "ctrl+o", "1", "y", "q", "q", "c", "q", "ctrl+p", "escape", "T"),
]


def test_the_ui_thread_opens_neither_the_store_nor_any_file(nightly, tmp_path):
    writes = [
        call("write", "Wrote it", path=f"/app/{name}", content="```go\nx = 1\n```\n")
        for name in ("a.rs", "b.md", "c.toml", "Makefile")
    ]
    imported(nightly, write_trial(tmp_path / "languages", "polyglot", [step(*writes)]))
    done = subprocess.run(
        [sys.executable, "-m", __name__, nightly],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    opened = json.loads(done.stdout)
    assert opened["ui"] == []
    assert "the store" in opened["workers"] and any("rust" in name for name in opened["workers"])


async def tour(db):
    opened, session = {"ui": [], "workers": []}, Store._session

    def note(what):
        opened["ui" if threading.current_thread() is threading.main_thread() else "workers"].append(what)

    def noting(*arguments, **options):
        note("the store")
        return session(*arguments, **options)

    Store._session = noting
    sys.addaudithook(lambda event, arguments: event == "open" and note(str(arguments[0])))
    async with drive(db, (200, 60)) as ui:
        opened["ui"].clear()  # Starting up reads files.
        await ui.press(*TOUR)
        return json.dumps(opened)


if __name__ == "__main__":
    print(asyncio.run(tour(Path(sys.argv[1]))))
