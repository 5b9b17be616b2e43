"""Labels that name their trial as a person typed it, and are checked against that trial."""

import logging
import os
from dataclasses import replace

from store.db.database import Store, StoreBusy
from store.queries.names import find_trial
from store.queries.trials import load_trial
from store.records import Label, UserError, Verdict
from store.text import visible
from store.writing.labels import post_labels, posted_labels, save_label

_log = logging.getLogger(__name__)


def save_typed(store: Store, label: Label) -> bool:
    """False if the label waits in the inbox because the store cannot be used now."""
    try:
        return save_label(store, checked(store, label))
    except StoreBusy:
        post_labels(store, [anchored(label)], "typed")
        return False


def check_waiting(store: Store) -> None:
    """Give the labels that were typed while the store was held the checks that they missed."""
    for file, labels in posted_labels(store, "typed").items():
        for label in labels:
            try:
                label = checked(store, label)
            except StoreBusy:
                raise
            except UserError as error:
                typed = " ".join(filter(None, [label.verdict, label.trial_key, label.tag, label.claim]))
                note = f" (note: {label.note})" if label.note else ""
                _log.warning(
                    "%s", visible(f"problem: the waiting label `{typed}`{note} was refused: {error}")
                )
            else:
                save_label(store, label)
        file.unlink(missing_ok=True)


def anchored(label: Label) -> Label:
    """A path is looked up later, perhaps from another folder."""
    typed = label.trial_digest is None and os.path.lexists(label.trial_key)
    return replace(label, trial_key=os.path.realpath(label.trial_key)) if typed else label


def checked(store: Store, label: Label) -> Label:
    """The label, tied to its trial."""
    stored = load_trial(store, find_trial(store, label.trial_key))
    trial = stored.trial
    tags = {tag.tag for tag in stored.tags} | {finding.tag for finding in stored.review.findings}
    if label.verdict in (Verdict.CONFIRM, Verdict.REJECT) and label.tag not in tags:
        raise UserError(
            f"{trial.name} has no tag {label.tag}. Its tags: {', '.join(sorted(tags)) or 'none'}."
        )
    if unknown := set(label.steps) - {step.number for step in trial.steps}:
        raise UserError(
            f"{trial.name} has no step {min(unknown)}. `runner show {stored.trial_id}` lists its steps."
        )
    return replace(label, trial_key=trial.key, trial_digest=trial.digest)
