"""People's labels, read back."""

from typing import Any

from msgspec import convert

from store.db.database import Store
from store.records import Judgement, Label


def all_labels(store: Store) -> list[tuple[int | None, Label]]:
    """Every label with its trial's id, oldest first. The id is None while the trial is not in the store."""
    rows = store.query("""
        select trial_id, label from (
            select l.* replace (coalesce(t.digest, trial_digest) as trial_digest)
            from stored.labels l left join stored.trials t using (trial_id)
        ) label order by created_at
    """)
    return convert(rows, list[tuple[int | None, Label]])


def judgements(store: Store) -> list[Judgement]:
    rows = store.query("""
        select {
            found: coalesce(found, []), claim: t.claim, unasked: coalesce(unasked, []),
            labels: list(l order by created_at)
        }
        from stored.labels l join stored.trials t using (trial_id)
        left join (
            select trial_id, list(tag) as found from (
                select trial_id, tag from stored.findings union select trial_id, rule from answers where found
            ) group by 1
        ) using (trial_id)
        left join (
            select trial_id, list(rule) as unasked
            from (select distinct trial_id from stored.labels) cross join stored.own_tags
            anti join (from answers where found is not null) using (trial_id, rule)
            where (definition ->> 'question') <> '' group by 1
        ) using (trial_id)
        where withdrawn_at is null group by trial_id, found, unasked, t.claim order by trial_id
    """)
    return [convert(row, Judgement) for (row,) in rows]


def standing_labels(store: Store) -> list[tuple[Any, ...]]:
    """Each one's short id, trial, verdict, tag or claim, steps, note, author and time, oldest first."""
    return store.query(
        """
        select label_id[:8], coalesce(name, '(not in this store) ' || trial_key),
            verdict, coalesce(tag, l.claim), steps, note, author, date_trunc('second', created_at)
        from labels l left join stored.trials using (trial_id) where withdrawn_at is null order by created_at
        """
    )
