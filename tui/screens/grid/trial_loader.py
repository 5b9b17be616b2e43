"""One read of a row's trial, shared by the preview and the trial screen."""

from threading import Lock

from store.db.database import Store
from store.queries.grid import Row
from store.queries.trials import load_trials
from store.records import StoredTrial
from tui.drawing.calls import learn_languages


class TrialLoader:
    """It is as fresh as its row: any write to a trial or its labels gives the grid a new row."""

    def __init__(self, store: Store, row: Row) -> None:
        self.row = row
        self._store = store
        self._lock = Lock()
        self._stored: StoredTrial | None = None

    def result(self) -> StoredTrial | None:
        """For workers. The first reads, and a second waits for it. None if the trial has been removed."""
        with self._lock:
            if self._stored is None:
                for stored in load_trials(self._store, [self.row.trial_id]):
                    learn_languages(stored.trial)
                    self._stored = stored
            return self._stored
