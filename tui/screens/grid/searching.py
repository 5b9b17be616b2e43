"""A search through every trial, a lot at a time, so that first hits show early and the store stays free."""

from collections.abc import Callable, Sequence
from functools import partial

from store.queries.search import Hits, search
from tui.screens.base import ReviewScreen

_FIRST_LOT = 300
_LARGEST_LOT = 1200


class GridSearch:
    def __init__(self, screen: ReviewScreen, found: Callable[[Hits], None]) -> None:
        self._screen = screen
        self._found = found
        self._text = ""
        self._hits: Hits = {}
        self._waiting: list[int] = []

    @property
    def running(self) -> bool:
        return bool(self._waiting)

    def start(self, text: str, trial_ids: Sequence[int]) -> None:
        """Trials are searched in the order given. Empty text ends the search."""
        self._screen.abandon("search")
        self._text, self._hits, self._waiting = text, {}, []
        self.add(trial_ids)

    def add(self, trial_ids: Sequence[int]) -> None:
        """Search these trials too, or again."""
        idle = not self._waiting
        if self._text:
            self._waiting += trial_ids
        if idle:
            self._take(_FIRST_LOT)

    def _take(self, size: int) -> None:
        if lot := self._waiting[:size]:
            work = partial(search, self._screen.store, self._text, lot)
            self._screen.load(work, partial(self._done, lot), "search")

    def _done(self, lot: list[int], hits: Hits) -> None:
        del self._waiting[: len(lot)]
        self._hits = self._hits | hits
        for trial_id in set(lot) - hits.keys():
            self._hits.pop(trial_id, None)
        self._take(min(len(lot) * 4, _LARGEST_LOT))
        self._found(self._hits)
