"""Which stored trials could be imported again, if they were removed."""

from collections.abc import Sequence

from rules.settings import Settings
from runner.importing.reading import Order, parcels, read_all
from runner.importing.rulebook import Rulebook
from runner.importing.settings import load_settings
from store.db.database import Store
from store.readers import discover
from store.readers.tree import exists
from store.writing.row_jobs import job_keys
from store.writing.saving import held_in_full
from store.writing.sources import sources_of

_PARCEL_BYTES = 40 * 2**20


def only_copies(store: Store, job_ids: Sequence[int]) -> int:
    """How many of the jobs' trials no files hold in full. They are read, since a path proves nothing."""
    sources = sources_of(store, job_ids)
    paths = [path for _, path in sources if path and exists(path)]
    finds = list(discover(paths, fields=load_settings(store.path).rows))
    keys = job_keys(store, finds)
    orders = [Order(found, "", None, keys.get(found.row.file.path) if found.row else None) for found in finds]
    readings = read_all(orders, Rulebook(Settings(), "", frozenset()))
    at_risk = {trial_id for trial_id, _ in sources}
    for parcel in parcels(readings, lambda reading: reading.size, _PARCEL_BYTES):
        at_risk -= held_in_full(store, parcel)
    return len(at_risk)
