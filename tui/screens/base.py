"""What every screen has: the banner, the footer, copying, $PAGER, and work off the UI thread."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import duckdb
from textual.app import ComposeResult, SuspendNotSupported
from textual.message import Message
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from store.db.database import Store, StoreBusy
from store.records import UserError
from store.text import visible
from tui.drawing.words import count
from tui.keys import KEYS
from tui.widgets.base import Panel
from tui.widgets.footer import Footer

if TYPE_CHECKING:
    from tui.app import Reviewer

WIDE = 140
_TALL = 36


@dataclass
class Loaded[T](Message, bubble=False):
    """A worker's result, on its way to the UI thread."""

    worker: Worker[Any]
    done: Callable[[T], object]
    result: T


class ReviewScreen(Screen[None], inherit_bindings=False):
    """Subclasses give `body`. They may override `selected_text` and `store_changed`."""

    BINDINGS = KEYS["Everywhere"]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL, "-tall")]  # noqa: RUF012
    ALLOW_SELECT = False
    opened_by = ""
    """The app's action that leads here."""

    def __init__(self) -> None:
        super().__init__()
        self.banner = Panel(lambda width: self.reviewer.banner(width))
        self.footer = Footer()
        self._workers: dict[str, Worker[None]] = {}
        self._held_up: dict[str, Callable[[], None]] = {}

    @property
    def reviewer(self) -> "Reviewer":
        return cast("Reviewer", self.app)

    @property
    def store(self) -> Store:
        return self.reviewer.store

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def selected_text(self) -> str:
        """What `y` copies and `e` pages."""
        return ""

    def store_changed(self) -> None:
        """Trials or labels were written."""

    @property
    def is_current(self) -> bool:
        """Textual would go on painting a covered screen, and repaint the one on top each time."""
        return self.is_active

    @property
    def ready(self) -> bool:
        """False while a key would be too early: see `tui.typeahead`."""
        return not self.loading_now("open")

    def compose(self) -> ComposeResult:
        # Textual sets these after the first layout, which would cost a second one.
        width, height = self.app.size
        self.add_class("-wide" if width >= WIDE else "-narrow", "-tall" if height >= _TALL else "-short")
        yield from self.body()
        yield self.banner
        yield self.footer

    def say(self, message: str) -> None:
        self.footer.say(message)

    def load[T](self, work: Callable[[], T], done: Callable[[T], object], group: str = "load") -> None:
        """Do `work` in a thread, then `done` on the UI thread. A later load in the group replaces this one.

        Work that finds the store held is done again when it is free.
        """

        def run() -> None:
            worker = get_current_worker()
            try:
                self.post_message(Loaded(worker, done, work()))
            except StoreBusy as busy:
                self.post_message(Loaded(worker, held_up, str(busy)))
            except (UserError, OSError, duckdb.Error) as error:
                self.post_message(Loaded(worker, self.reviewer.warn, str(error)))

        def held_up(holder: str) -> None:
            self._held_up[group] = partial(self.load, work, done, group)
            self.reviewer.store_held(holder)

        self.abandon(group)
        self._workers[group] = self.run_worker(run, group=group, thread=True)

    def abandon(self, group: str) -> None:
        self._held_up.pop(group, None)
        if worker := self._workers.pop(group, None):
            worker.cancel()

    def loading_now(self, group: str) -> bool:
        return group in self._workers

    def on_loaded(self, message: Loaded[Any]) -> None:
        if self._workers.get(message.worker.group) is message.worker:
            del self._workers[message.worker.group]
            message.done(message.result)

    def store_freed(self) -> None:
        for again in list(self._held_up.values()):
            again()

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_leave(self) -> None:
        self.app.pop_screen()

    def action_copy(self) -> None:
        if text := visible(self.selected_text()):
            self.app.copy_to_clipboard(text)
        self.say(f"Copied {count(len(text), 'character')}." if text else "There is nothing to copy here.")

    def action_page_out(self) -> None:
        if not (text := visible(self.selected_text())):
            self.say("There is nothing to page here.")
            return
        pager = os.environ.get("PAGER") or "less"
        try:
            with self.app.suspend():
                # Like git and man, we leave $PAGER to the shell. The text travels on stdin alone.
                status = subprocess.run(pager, shell=True, input=f"{text}\n".encode()).returncode
        except SuspendNotSupported:
            self.say("A pager cannot be opened here.")
        else:
            if status == 127:
                self.reviewer.warn(f"The pager {pager!r} was not found. Set $PAGER to one that you have.")
