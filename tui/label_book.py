"""Writes labels in the order in which they were made, and remembers them for undo."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from store.labels import save_label, withdraw_label
from store.records import Label, UserError
from tui.drawing.words import label_text

if TYPE_CHECKING:
    from tui.app import Reviewer


class LabelBook:
    def __init__(self, app: "Reviewer") -> None:
        self.made: list[Label] = []
        self._app = app
        # Unlike a worker's, this thread's queue is worked off even when the next key is q.
        self._writer = ThreadPoolExecutor(1)

    def save(self, label: Label) -> None:
        self.made.append(label)
        writing = self._writer.submit(save_label, self._app.store, label)
        self._app.run_worker(
            self._report(writing, f"Saved: {label_text(label)}.", lambda: self._forget(label))
        )

    def undo(self) -> None:
        if not self.made:
            self._app.say("There is nothing to undo. `runner label` withdraws older labels.")
            return
        label = self.made.pop()
        writing = self._writer.submit(withdraw_label, self._app.store, label)
        self._app.run_worker(
            self._report(writing, f"Undone: {label_text(label)}.", lambda: self.made.append(label))
        )

    def _forget(self, label: Label) -> None:
        self.made = [other for other in self.made if other is not label]

    async def _report(self, writing: Future[bool], success: str, take_back: Callable[[], None]) -> None:
        try:
            stored = await asyncio.shield(asyncio.wrap_future(writing))
        except UserError as error:
            take_back()
            self._app.warn(str(error))
        else:
            self._app.say(success if stored else f"{success} It will show once the store is free.")
            self._app.store_watch.look()
