"""Whether a run's time ran out by its server's fault."""

import time
from collections.abc import Awaitable, Callable

# The share of a run's time that failures must have taken.
_LOST_SHARE = 0.5
_LOST_SHARE_WHILE_FAILING = 0.1
SHORTEST_HANG_S = 60.0
_SLOWER = 1.5
"""How much slower than so far a healthy server may write."""

_written: dict[str, tuple[float, int]] = {}
"""The seconds and tokens of each server's replies, over all runs: one may hang at its first request."""


class Outages:
    """Of one run. `failure` is the kind of error after which a request is tried again."""

    def __init__(self, server: str, longest_reply: int | None, failure: type[Exception]) -> None:
        self._server, self._longest_reply, self._failure = server, longest_reply, failure
        self._opened = time.monotonic()
        self._lost_s = 0.0
        self._failing_since: float | None = None
        self._waiting_since: float | None = None

    async def watch[T](self, request: Awaitable[T], tokens: Callable[[T], int | None]) -> T:
        """One try. One that fails loses the time until the next begins."""
        started = self._waiting_since = time.monotonic()
        self._lost_s += started - (self._failing_since or started)
        self._failing_since = None
        try:
            reply = await request
        except Exception as error:  # A request that the deadline cancels is still waited for.
            self._waiting_since = None
            self._failing_since = started if isinstance(error, self._failure) else None
            raise
        self._waiting_since = None
        if count := tokens(reply):
            seconds, before = _written.get(self._server, (0.0, 0))
            _written[self._server] = seconds + time.monotonic() - started, before + count
        return reply

    def fault(self) -> str | None:
        """Ask at the deadline. None where the time went to the model and its commands."""
        now = time.monotonic()
        waited = now - (self._waiting_since or now)
        hung = self._is_hang(waited)
        lost = self._lost_s + (waited if hung else now - (self._failing_since or now))
        share = _LOST_SHARE_WHILE_FAILING if hung or self._failing_since else _LOST_SHARE
        if lost <= (now - self._opened) * share:
            return None
        if hung:
            return f"{self._server} gave no answer in {waited:.0f} s, far longer than any reply takes there"
        return f"failures of {self._server} took {lost:.0f} s of the time"

    def _is_hang(self, waited: float) -> bool:
        """Only a wait that no reply explains. To run a model again for thinking long would skew its rate."""
        if not self._longest_reply or self._server not in _written:
            return False
        seconds, tokens = _written[self._server]
        return waited > max(SHORTEST_HANG_S, _SLOWER * self._longest_reply * seconds / tokens)
