"""The labels, as a person reads them."""

from typing import Any

from store.db.database import Store


def standing_labels(store: Store) -> list[tuple[Any, ...]]:
    """Each one's short id, trial, verdict, tag or claim, steps, note, author and time, oldest first."""
    return store.query(
        """
        select label_id[:8], coalesce(name, '(not in this store) ' || trial_key),
            verdict, coalesce(tag, l.claim), steps, note, author, date_trunc('second', created_at)
        from labels l left join stored.trials using (trial_id) where withdrawn_at is null order by created_at
        """
    )
