"""What every screen has: the banner, the footer, copying, $PAGER, and work off the UI thread."""

import os
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
from textual.app import ComposeResult, SuspendNotSupported
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from rules.analysis.formats import counted
from store.db.database import Store, StoreBusy
from store.records import UserError
from store.text import visible
from tui.background import Listener
from tui.drawing.spans import Span
from tui.keys import KEYS
from tui.screens.context import Open, ReviewApp, ScreenContext, Told
from tui.widgets.base import Panel
from tui.widgets.footer import Footer
from tui.widgets.pager import Pager

WIDE = 140
_TALL = 36


def title_bar(name: str, remark: str = "", id: str | None = None) -> Panel:
    return Panel(lambda _: [[badge(name), Span(f"  {remark}", "muted")]], ground="panel", id=id)


def badge(name: str) -> Span:
    return Span(f" {name} ", "bold base on accent")


def review_screens(app: ReviewApp) -> list["ReviewScreen"]:
    return [screen for screen in app.screen_stack if isinstance(screen, ReviewScreen)]


class ReviewScreen(Screen[None], inherit_bindings=False):
    """Subclasses give `body`. They may override `selected_text` and `store_changed`."""

    BINDINGS = KEYS["Everywhere"]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL, "-tall")]  # noqa: RUF012
    ALLOW_SELECT = False
    app: ReviewApp
    opened_by = ""
    """The app's name for a screen that a key leads to. The screen itself does not offer that key."""

    def __init__(self) -> None:
        super().__init__()
        self.banner = Panel(lambda width: self.context.banner(width))
        self.footer = Footer()
        self._workers: dict[str, Worker[None]] = {}
        self._queued: dict[str, Callable[[], None]] = {}
        """Loads that wait, for the one under way in their group or for the store to be free."""

    @property
    def context(self) -> ScreenContext:
        return self.app.context

    @property
    def store(self) -> Store:
        return self.context.store

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def selected_text(self) -> str:
        """What `y` copies and `e` pages."""
        return self.focused.text() if isinstance(self.focused, Pager) else ""

    def store_changed(self) -> None:
        """Trials or labels were written."""

    @property
    def is_current(self) -> bool:
        """Textual would go on painting a covered screen, and repaint the one on top each time."""
        return self.is_active

    @property
    def ready(self) -> bool:
        """False while a key would be too early: see `tui.widgets.typeahead`."""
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

    def open(self, screen: str, *arguments: object) -> None:
        """Ask for another screen, by its name in `tui/app.py`."""
        self.app.post_message(Open(screen, arguments))

    def push(self, screen: Screen[None]) -> None:
        """Open a screen of this one's own folder. A double click opens only one."""
        if self.is_active:
            self.app.push_screen(screen)

    def in_background(self, start: Callable[[Listener], object]) -> None:
        """Start work in another process. The banner shows how it goes."""
        self.run_worker(partial(start, self.listener()), thread=True)

    def listener(self) -> Listener:
        app, source = self.app, object()
        return lambda news: app.post_message(Told(news, source, self))

    def load[T](self, work: Callable[[], T], done: Callable[[T], object], group: str = "load") -> None:
        """Do `work` in a thread, then `done` on the UI thread. A later load in the group replaces this one.

        Work that finds the store held is done again when it is free.
        """
        if not self.is_running:
            return  # A timer can outlive the screen, whose threads could then no longer reach the app.

        def run() -> None:
            finish = partial(self.call_later, self._deliver, get_current_worker())
            try:
                finish(done, work())
            except StoreBusy as busy:
                finish(held_up, str(busy))
            except (UserError, OSError, duckdb.Error) as error:
                finish(self.app.warn, str(error))

        def held_up(holder: str) -> None:
            self._queued[group] = partial(self.load, work, done, group)
            self.store_held(holder)

        self.abandon(group)
        self._workers[group] = self.run_worker(run, group=group, thread=True)

    def reload[T](self, work: Callable[[], T], done: Callable[[T], object], group: str = "load") -> None:
        """Like `load`, but a load under way ends first, so that a stream of changes cannot starve the screen.

        Only the latest request waits.
        """
        if self.loading_now(group):
            self._queued[group] = partial(self.load, work, done, group)
        else:
            self.load(work, done, group)

    def abandon(self, group: str) -> None:
        self._queued.pop(group, None)
        if worker := self._workers.pop(group, None):
            worker.cancel()

    def loading_now(self, group: str) -> bool:
        return group in self._workers

    def _deliver(self, worker: Worker[Any], done: Callable[[Any], object], result: object) -> None:
        if self._workers.get(group := worker.group) is worker:
            del self._workers[group]
            queued = self._queued.pop(group, None)
            done(result)
            if queued and not self.loading_now(group):
                queued()

    def store_held(self, holder: str | None) -> None:
        """Tell every screen who holds the store, or that it is free."""
        before, self.context.held = self.context.held, holder
        for screen in review_screens(self.app) if before != holder else ():
            screen.banner.redraw()
            for group, queued in list(screen._queued.items()):
                if holder is None and not screen.loading_now(group):
                    queued()

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_leave(self) -> None:
        self.app.pop_screen()

    def action_copy(self) -> None:
        if text := visible(self.selected_text()):
            self.app.copy_to_clipboard(text)
        self.say(f"Copied {counted(len(text), 'character')}." if text else "There is nothing to copy here.")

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
                self.app.warn(f"The pager {pager!r} was not found. Set $PAGER to one that you have.")
