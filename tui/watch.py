"""Notices when the store is written to, held or freed."""

from typing import TYPE_CHECKING

from store.database import StoreBusy
from store.labels import drain_inbox
from store.queries.grid import Version, version
from store.records import UserError

if TYPE_CHECKING:
    from tui.app import Reviewer

_EVERY_S = 0.5


class Watch:
    def __init__(self, app: "Reviewer") -> None:
        self._app = app
        self._seen: Version | None = None
        self._again = False

    def start(self) -> None:
        self._app.set_interval(_EVERY_S, self._tick)

    def _tick(self) -> None:
        if not self._app.grid.loading_now("watch"):
            self.look()

    def look(self) -> None:
        """Look now, or as soon as the look under way has ended."""
        self._again = self._app.grid.loading_now("watch")
        if not self._again:
            self._app.grid.load(self._read, self._report, "watch")

    def _read(self) -> Version | str:
        try:
            drain_inbox(self._app.store)
            return version(self._app.store)
        except StoreBusy as busy:
            return str(busy)
        except (UserError, OSError) as error:
            return f"The store cannot be read. {error}"

    def _report(self, found: Version | str) -> None:
        self._app.store_held(found if isinstance(found, str) else None)
        if isinstance(found, Version) and found != self._seen:
            self._seen = found
            for screen in self._app.review_screens():
                screen.store_changed()
        if self._again:
            self.look()
