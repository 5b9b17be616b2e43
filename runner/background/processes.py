"""The reviewer's work in other processes, which end when the reviewer does."""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from store.db.database import Store
from store.records import OwnTag
from tui.background import ForkRequest, Listener, News, WorkState

if TYPE_CHECKING:
    from rules.settings import Settings

_log = logging.getLogger(__name__)


class Processes:
    """Each task is a `worker` process. It prints its news, and exits when its stdin closes."""

    def __init__(self, db: Path, context_window: int | None = None) -> None:
        self._db = db
        self._context_window = context_window
        self._children: list[subprocess.Popen[str]] = []

    def settings(self) -> "Settings":
        from runner.importing.settings import load_settings  # The first screen must not wait for the rules.

        return load_settings(self._db)

    def keep_tag(self, name: str, tag: OwnTag) -> str:
        from runner.importing.tag_writer import add_tag

        return add_tag(Store(self._db), name, tag).name

    def follow(self, paths: Sequence[str], tell: Listener) -> None:
        self._start("follow", {"paths": list(paths), "context_window": self._context_window}, tell)

    def fork(self, request: ForkRequest, tell: Listener) -> None:
        self._start("fork", asdict(request), tell)

    def replay(self, trial_id: int, tasks: str | None, tell: Listener) -> None:
        self._start("replay", {"trial_id": trial_id, "tasks": tasks}, tell)

    def close(self) -> None:
        for child in self._children:
            if child.stdin:
                with suppress(OSError):
                    child.stdin.close()

    def _start(self, task: str, arguments: dict[str, object], tell: Listener) -> None:
        # Without -P, a folder called `store` or `rules` in the user's directory would be imported.
        worker = [sys.executable, "-P", "-m", "runner.background.worker"]
        child = subprocess.Popen(
            [*worker, task, str(self._db), json.dumps(arguments), str(_log.getEffectiveLevel())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self._children.append(child)
        threading.Thread(target=_relay, args=(child, tell), daemon=True).start()


def _relay(child: subprocess.Popen[str], tell: Listener) -> None:
    last_words = ""
    for text in child.stdout or ():
        state, _, said = text.partition("\t")
        if state in WorkState:
            tell(News(WorkState(state), *json.loads(said)))
        elif state == "log":
            _log.debug("worker: %s", json.loads(said))
        else:
            last_words = text.strip() or last_words
    if child.wait() and child.stdin and not child.stdin.closed:
        tell(News(WorkState.FAILED, f"The work in the background stopped. {last_words}"))
