"""Writes labels in the order in which they were made, and remembers them for undo."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from store.records import Label, UserError, Verdict, utc_now
from store.writing.labels import save_labels
from tui.drawing.words import count, label_text

if TYPE_CHECKING:
    from tui.app import Reviewer


@dataclass(eq=False, slots=True)
class _Entry:
    """What one key did, and one undo takes back."""

    labels: Sequence[Label]
    text: str


class LabelBook:
    def __init__(self, app: "Reviewer") -> None:
        self._app = app
        self._entries: list[_Entry] = []
        # Unlike a worker's, this thread's queue is worked off even when the next key is q.
        self._writer = ThreadPoolExecutor(1)

    @property
    def made(self) -> list[Label]:
        """This sitting's labels, oldest first. The screen may not show the latest yet."""
        return [label for entry in self._entries for label in entry.labels]

    def verdicts(self, trial_key: str) -> dict[str, Verdict]:
        """The last word on each of a trial's tags. A changed claim may have swapped those before it."""
        verdicts: dict[str, Verdict] = {}
        for label in self.made:
            if label.trial_key == trial_key:
                verdicts = verdicts | {label.tag: label.verdict} if label.tag else {}
        return verdicts

    def save(self, trial: str, *labels: Label) -> None:
        what = f"{labels[0].verdict} {count(len(labels), 'tag')}" if labels[1:] else label_text(labels[0])
        entry = _Entry(labels, f"{what} · {trial}")
        self._entries.append(entry)
        self._write(labels, f"Saved: {entry.text}", lambda: self._forget(entry))

    def undo(self) -> None:
        if not self._entries:
            self._app.say("There is nothing to undo. `runner label` withdraws older labels.")
            return
        entry = self._entries.pop()
        withdrawn = [replace(label, withdrawn_at=utc_now()) for label in entry.labels]
        self._write(withdrawn, f"Undone: {entry.text}", lambda: self._entries.append(entry))

    def _forget(self, entry: _Entry) -> None:
        self._entries = [other for other in self._entries if other is not entry]

    def _write(self, labels: Sequence[Label], success: str, take_back: Callable[[], None]) -> None:
        async def report() -> None:
            try:
                stored = await asyncio.shield(asyncio.wrap_future(writing))
            except UserError as error:
                take_back()
                self._app.warn(str(error))
            else:
                self._app.say(success if stored else f"It will show once the store is free. {success}")
                self._app.store_watch.look()

        writing = self._writer.submit(save_labels, self._app.store, labels)
        self._app.run_worker(report())
