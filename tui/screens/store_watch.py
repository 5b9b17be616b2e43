"""Notices when the store is written to, held or freed.

While we look into the store, a plain `duckdb` client cannot open it for writing. So we watch the file's size
and time, and open the store only when they change, and now and then to see whether it is held.
"""

import time

from store.db.database import StoreBusy
from store.queries.grid import Version, version
from store.records import UserError
from store.writing.labels import drain_inbox
from tui.screens.base import ReviewScreen, review_screens

WATCH_EVERY_S = 0.5
_ANYWAY_S = 5.0


class StoreWatch:
    def __init__(self, screen: ReviewScreen) -> None:
        """The screen, which must last as long as the app, does the reading."""
        self._screen = screen
        self._seen: Version | None = None
        self._stamp: object = None
        self._due = 0.0

    def tick(self) -> None:
        if not self._screen.loading_now("watch"):
            self._screen.load(self._read_if_due, self._report, "watch")

    def look(self) -> None:
        self._screen.reload(self._read, self._report, "watch")

    def _file_stamp(self) -> object:
        store = self._screen.store
        try:
            return [(stat.st_mtime_ns, stat.st_size) for stat in (store.path.stat(), store.inbox.stat())]
        except OSError:
            return None

    def _read_if_due(self) -> Version | str | None:
        quiet = self._file_stamp() == self._stamp and time.monotonic() < self._due
        return None if quiet and not self._screen.context.held else self._read()

    def _read(self) -> Version | str:
        self._stamp, self._due = self._file_stamp(), time.monotonic() + _ANYWAY_S
        try:
            drain_inbox(self._screen.store)
            return version(self._screen.store)
        except StoreBusy as busy:
            return str(busy)
        except (UserError, OSError) as error:
            return f"The store cannot be read. {error}"

    def _report(self, found: Version | str | None) -> None:
        if found is not None:
            self._screen.store_held(found if isinstance(found, str) else None)
        if isinstance(found, Version) and found != self._seen:
            self._seen = found
            for screen in review_screens(self._screen.app):
                screen.store_changed()
