"""Keys that arrive in a burst, as they do over SSH, act as if they had been typed slowly.

Textual hands every waiting key to the screen that is on top now. Of `/needle`, the letters would reach the
grid as commands, before the search prompt has opened.
Here a key waits until the one before it has had its effect.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from textual.app import App
from textual.events import Event
from textual.message_pump import MessagePump

_PATIENCE_S = 1.0
_LOADING_PATIENCE_S = 3.0


class Typeahead:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._waiting: deque[Event] = deque()

    async def put(self, key: Event) -> None:
        self._waiting.append(key)
        if len(self._waiting) == 1:
            was_ready = self._ready()
            await self._deliver(key)
            self._app.run_worker(self._feed(was_ready), group="typeahead")

    def _ready(self) -> bool:
        """A screen whose keys need data that is on its way says so in `ready`."""
        return bool(getattr(self._app.screen, "ready", True))

    async def _feed(self, was_ready: bool) -> None:
        while True:
            await self._settled()
            give_up = time.monotonic() + _LOADING_PATIENCE_S * was_ready
            while not self._ready() and time.monotonic() < give_up:
                await asyncio.sleep(0.005)
            self._waiting.popleft()
            if not self._waiting:
                return
            was_ready = self._ready()
            self._app.call_later(self._deliver, self._waiting[0])
            await _caught_up(self._app)

    async def _settled(self) -> None:
        """A key rises from the focused widget to the app, and the messages of its action rise once more."""
        app, before = self._app, None
        for _ in range(5):
            focused = app.screen.focused or app.screen
            for node in focused.ancestors_with_self:
                await _caught_up(node)
            if before is focused and focused is (app.screen.focused or app.screen):
                return
            before = focused


async def _caught_up(pump: MessagePump) -> None:
    reached = asyncio.Event()
    if pump.call_later(reached.set):
        # A widget that is removed meanwhile never answers.
        with suppress(TimeoutError):
            await asyncio.wait_for(reached.wait(), _PATIENCE_S)
