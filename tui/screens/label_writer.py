"""Writes labels in the order in which they were made, and remembers them for undo."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from textual.app import App

from rules.analysis.formats import counted
from store.db.database import Store
from store.records import Label, UserError, Verdict, utc_now
from store.writing.labels import save_labels
from tui.background import Listener, News, WorkState
from tui.drawing.words import label_text


@dataclass(eq=False, slots=True)
class _Edit:
    """What one key did, and one undo takes back."""

    labels: Sequence[Label]
    text: str


class LabelWriter:
    def __init__(self, app: App[None], store: Store, tell: Listener) -> None:
        self._app, self._store, self._tell = app, store, tell
        self._entries: list[_Edit] = []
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
        what = f"{labels[0].verdict} {counted(len(labels), 'tag')}" if labels[1:] else label_text(labels[0])
        entry = _Edit(labels, f"{what} · {trial}")
        self._entries.append(entry)
        self._write(labels, f"Saved: {entry.text}", lambda: self._forget(entry))

    def undo(self) -> None:
        if not self._entries:
            self._tell(
                News(WorkState.DONE, "There is nothing to undo. `runner label` withdraws older labels.")
            )
            return
        entry = self._entries.pop()
        withdrawn = [replace(label, withdrawn_at=utc_now()) for label in entry.labels]
        self._write(withdrawn, f"Undone: {entry.text}", lambda: self._entries.append(entry))

    def _forget(self, entry: _Edit) -> None:
        self._entries = [other for other in self._entries if other is not entry]

    def _write(self, labels: Sequence[Label], success: str, take_back: Callable[[], None]) -> None:
        async def report() -> None:
            try:
                stored = await asyncio.shield(asyncio.wrap_future(writing))
            except UserError as error:
                take_back()
                self._tell(News(WorkState.FAILED, str(error)))
            else:
                self._tell(
                    News(WorkState.DONE, "It will show once the store is free. " * (not stored) + success)
                )

        writing = self._writer.submit(save_labels, self._store, labels)
        self._app.run_worker(report())
