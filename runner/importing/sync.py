"""Opening a store, and finishing what was put off while it was held."""

import logging
from pathlib import Path

from runner.importing.importer import Progress, import_now, renew_findings
from runner.importing.own_tags import tag_mistakes
from runner.importing.postponed import postponed
from store.db.database import Store, StoreBusy, Unwritable
from store.writing.labels import drain_inbox
from store.writing.typed_labels import check_waiting

_log = logging.getLogger(__name__)

_WORTH_TELLING = 400


def open_store(db: Path, create: bool = False) -> Store:
    """A store that is held or cannot be written opens too, so that its data can always be got out."""
    store = Store(db, create=create)
    try:
        catch_up(store, _tell)
        check_waiting(store)  # Not in `catch_up`: in the background, nobody would see a refusal.
        for mistake in tag_mistakes(store):
            _log.warning(f"warning: {mistake}")
    except StoreBusy:
        pass
    except Unwritable as error:
        _log.warning(f"warning: {error}\nThe findings are shown as they were last stored.")
    return store


def _tell(done: int, total: int) -> None:
    """After an upgrade, a large store must not look like a command that hangs."""
    if total >= _WORTH_TELLING and done % _WORTH_TELLING == 0:
        _log.info(f"bringing the store up to date: {done:,} of {total:,} trials")


def catch_up(store: Store, progress: Progress | None = None) -> None:
    """Store the labels and imports that wait, and renew stale findings."""
    for request in postponed(store):
        import_now(store, [Path(path) for path in request.paths], request.context_window, progress)
    drain_inbox(store)
    renew_findings(store, progress)
