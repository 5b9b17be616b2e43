"""Keeping which messages count as one, so that the views need no Python."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from store.db.database import Store, StoreBusy, Unwritable
from store.db.schema import append

_PATIENCE_S = 2.0
_UNSEEN = "select 1 from stored.messages anti join stored.merges using (source, pattern) limit 1"
# Ties go by hash, so that the first of the rare messages are a fair sample of them.
_PATTERNS = """
select source, list(pattern order by failures desc, n desc, hash(pattern)) from (
    select source, pattern, count(*) filter (outcome <> 'passed') as failures, count(*) as n
    from stored.messages join stored.trials using (trial_id) group by all
) group by all
"""


def renew_merges(store: Store, merge: Callable[[Sequence[str]], list[str]]) -> None:
    """Only if there are new messages. In a store that cannot be written, those stay unmerged."""
    if not store.query(_UNSEEN):
        return
    rows = [
        (source, pattern, into)
        for source, patterns in store.query(_PATTERNS)
        for pattern, into in zip(patterns, merge(patterns), strict=True)
    ]
    with suppress(StoreBusy, Unwritable), store.writing(_PATIENCE_S) as cursor:
        cursor.execute("delete from stored.merges")
        append(cursor, "merges", rows)
