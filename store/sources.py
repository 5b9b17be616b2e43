"""What the store remembers of the files that it has read, so that unchanged ones are not read again."""

from collections.abc import Sequence
from typing import NamedTuple

from store.database import Store


class SourceState(NamedTuple):
    stamp: str
    trial_id: int
    home: str
    """The trial's own path, which differs where this source is a copy."""
    given_window: int | None
    problem: str | None


def known_sources(store: Store, paths: Sequence[str]) -> dict[str, SourceState]:
    """The state of these paths, and perhaps of others near them."""
    rows = store.query(
        "select s.path, stamp, trial_id, t.path, given_window, problem "
        "from stored.sources s join stored.trials t using (trial_id) where s.path between ? and ?",
        [min(paths, default=""), max(paths, default="")],
    )
    return {row[0]: SourceState(*row[1:]) for row in rows}
