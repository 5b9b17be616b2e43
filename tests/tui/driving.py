"""Drives the real reviewer by keys, and reads its screen."""

import asyncio
import time
from contextlib import asynccontextmanager, closing

from textual.events import Key
from textual.keys import _character_to_key

from runner.background.processes import Processes
from store.db.database import Store
from tui.app import Reviewer


class Idle(Processes):
    """A background for tests that import nothing."""

    def follow(self, paths, tell):
        pass


class Driver:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    async def settle(self):
        """Wait until no worker runs and no message waits."""
        calm = 0
        while calm < 2:
            await asyncio.gather(*(worker.wait() for worker in self.app.workers), return_exceptions=True)
            await self.pilot.pause(0)
            calm = 0 if self._busy() else calm + 1

    def _busy(self):
        screen = self.app.screen
        pumps = [
            self.app,
            *(node for each in self.app.screen_stack for node in each.walk_children(with_self=True)),
        ]
        return self.app.is_running and (
            len(self.app.workers)
            or screen._callbacks
            or screen._layout_required
            or not screen.is_mounted
            or any(pump.message_queue_size or pump._next_callbacks for pump in pumps)
        )

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(Key(*_named(key)))
            await self.settle()

    async def answer(self, text):
        """Type a line and press Enter."""
        for key in text:
            self.app.post_message(Key(*_named(key)))
        await self.settle()
        await self.press("enter")

    async def resize(self, width, height):
        """Textual tells the screen on a timer, which `settle` cannot see."""
        await self.pilot.resize_terminal(width, height)
        await self.until(lambda: self.app.screen.size == (width, height))

    async def until(self, condition):
        """Wait for what another process does."""
        await self.sees(condition)
        await self.settle()

    async def sees(self, condition):
        """Wait for something that shows while a worker is still busy."""
        give_up = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < give_up, f"It never happened. The screen shows:\n{self.text()}"
            await self.pilot.pause(0.05)

    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    def text(self):
        return "\n".join(self.lines())

    def notices(self):
        """The notices on show, unwrapped: where their lines break depends on the paths that they name."""
        return "\n".join(toast.render().plain for toast in self.app.screen.query("Toast"))

    def pane(self):
        """All of a trial's active pane, unwrapped: how much of it shows depends on the trial's path."""
        lines = (line for section in self.app.screen.panes.pager.sections for line in section.lines(False))
        return "\n".join("".join(span.text for span in line.spans) for line in lines)

    def line(self, containing):
        return next(line for line in self.lines() if containing in line)

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)
        await self.settle()


def _named(key):
    return (_character_to_key(key), key) if len(key) == 1 else (key, None)


@asynccontextmanager
async def drive(db, size=(80, 24), paths=(), theme="dark", live=False):
    store = Store(db, create=True)
    with closing((Processes if live or paths else Idle)(store.path)) as background:
        app = Reviewer(store, background, [str(path) for path in paths], theme)
        async with app.run_test(size=size, notifications=True) as pilot:
            driver = Driver(pilot)
            await driver.until(lambda: app.grid.table.listing.catalog.version or app.context.held)
            yield driver
