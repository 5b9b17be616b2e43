"""People's labels. Each reaches the inbox first, so that a held store or a crash cannot lose it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, fields, replace
from datetime import datetime
from itertools import chain
from pathlib import Path

import msgspec

from store.db import inbox
from store.db.database import Cursor, Store
from store.db.schema import append
from store.queries.names import trials_named
from store.records import Label, UserError, utc_now

_PATIENCE_S = 3.0
_NAMED = "trial_id is null and trial_digest is null and withdrawn_at is null"


def save_label(store: Store, label: Label) -> bool:
    """False if the label waits in the inbox because the store cannot be written now."""
    return save_labels(store, [label])


def save_labels(store: Store, labels: Sequence[Label]) -> bool:
    file = post_labels(store, labels)
    try:
        return drain_inbox(store)
    except BaseException:
        file.unlink(missing_ok=True)  # After Ctrl-C, the next command must not do it all the same.
        raise


def post_labels(store: Store, labels: Sequence[Label], kind: str = "labels") -> Path:
    entries = [asdict(label) for label in labels]
    try:
        # Text that DuckDB would refuse must not get into the inbox, where it would block the others.
        json.dumps(entries, ensure_ascii=False, default=str).encode()
        return inbox.post(store.inbox, kind, entries)
    except UnicodeEncodeError as error:
        raise UserError("The label was not saved: its text is not valid UTF-8.") from error
    except OSError as error:
        raise UserError(f"The label was not saved: {store.inbox}: {error.strerror}.") from error


def posted_labels(store: Store, kind: str = "labels") -> dict[Path, list[Label]]:
    return inbox.waiting(store.inbox, kind, _decoded)


def withdraw_label(store: Store, label: Label) -> bool:
    return save_label(store, replace(label, withdrawn_at=utc_now()))


def drain_inbox(store: Store) -> bool:
    """Move waiting labels into the store; False if some still wait. Doing it twice changes nothing."""
    if posted := posted_labels(store):
        try:
            with store.writing(_PATIENCE_S) as cursor:
                _merge(cursor, list(chain(*posted.values())))
        except (UserError, OSError):
            return False
        for file in posted:
            file.unlink(missing_ok=True)
    return True


def waiting_labels(store: Store) -> list[Label]:
    return list(chain(*posted_labels(store).values(), *posted_labels(store, "typed").values()))


def link_labels(cursor: Cursor) -> None:
    """Give waiting labels to their trials, and keep every label's key that of its trial."""
    if not cursor.execute("select 1 from stored.labels limit 1").fetchall():
        return
    # Format 1 left labels on the run that was saved over theirs. They follow their own if it turns up.
    overwritten = "l.trial_digest in (select former_key from stored.trials)"
    earlier = (
        "l.trial_id is null and (l.trial_digest is null or list_contains(t.former_digests, l.trial_digest))"
    )
    for match in (
        "(t.key, t.digest) = (l.trial_key, l.trial_digest) and l.trial_id is null",
        f"t.digest = l.trial_digest and (l.trial_id is null or {overwritten})",
        "t.harbor_id = l.trial_key and l.trial_id is null",
        # A path can come to hold another run, so it counts only with a digest that the trial once had.
        f"t.key = l.trial_key and {earlier}",
        f"t.former_key = l.trial_key and {earlier}",
    ):
        cursor.execute(f"update stored.labels l set trial_id = t.trial_id from stored.trials t where {match}")
    cursor.execute(
        """
        update stored.labels l set trial_key = t.key, trial_digest = t.digest from stored.trials t
        where t.trial_id = l.trial_id and (t.key, t.digest) is distinct from (l.trial_key, l.trial_digest)
            and not coalesce(t.former_key = l.trial_digest, false)
        """
    )


def link_named_labels(store: Store) -> None:
    """After a whole import, when it is known whether a name is one trial's alone."""
    if store.query(f"select 1 from stored.labels where {_NAMED} limit 1"):
        with store.writing() as cursor:
            _link_by_name(cursor, _named(cursor), by_id=False)  # Whoever gave an id meant no later trial.


def ambiguous_labels(store: Store) -> dict[str, int]:
    """The names in waiting labels that match several trials, and how many."""
    with store.reading() as cursor:
        matches = trials_named(cursor, list(set(_named(cursor).values())), by_id=False)
    return {name: len(trials) for name, trials in matches.items() if len(trials) > 1}


def _named(cursor: Cursor) -> dict[str, str]:
    return dict(cursor.execute(f"select label_id, trial_key from stored.labels where {_NAMED}").fetchall())


def _link_by_name(cursor: Cursor, names: Mapping[str, str], *, by_id: bool) -> None:
    """`names` has, by label id, the trial as the command line would name it."""
    matches = trials_named(cursor, list(set(names.values())), by_id=by_id) if names else {}
    sure = {label: matches[name][0][0] for label, name in names.items() if len(matches.get(name, ())) == 1}
    cursor.execute(
        "update stored.labels set trial_id = trial "
        "from (select unnest(?::text[]) as id, unnest(?::integer[]) as trial) where label_id = id",
        [list(sure), list(sure.values())],
    )
    link_labels(cursor)


def _decoded(text: bytes) -> list[Label]:
    labels = msgspec.json.decode(text, type=list[Label])
    if not all(0 <= step < 2**63 for label in labels for step in label.steps):
        raise ValueError("a step number is out of range")
    return labels


def _merge(cursor: Cursor, labels: Sequence[Label]) -> None:
    known = dict(cursor.execute("select label_id, withdrawn_at from stored.labels").fetchall())
    new: dict[str, Label] = {}
    withdrawn: dict[str, datetime] = {}
    for label in sorted(labels, key=lambda label: label.withdrawn_at is not None):
        if label.label_id not in known:
            new[label.label_id] = label
        elif label.withdrawn_at and not known[label.label_id]:
            withdrawn[label.label_id] = label.withdrawn_at
    cursor.execute(
        "update stored.labels set withdrawn_at = time "
        "from (select unnest(?::text[]) as id, unnest(?::timestamp[]) as time) where label_id = id",
        [list(withdrawn), list(withdrawn.values())],
    )
    append(cursor, "labels", map(astuple, new.values()), [field.name for field in fields(Label)])
    named = {label.label_id: label.trial_key for label in new.values() if label.trial_digest is None}
    _link_by_name(cursor, named, by_id=True)
