"""Labels as they come from the command line or from a colleague's file."""

import json
from codecs import BOM_UTF8
from dataclasses import asdict, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import TextIO
from uuid import NAMESPACE_OID, uuid5

from pydantic import TypeAdapter, ValidationError

from rules.own_rules import ALL_RULES
from rules.registry import RULES, tag_named
from store.db.database import Store
from store.export.masking import mask
from store.queries.labels import all_labels
from store.records import Label, UserError, Verdict
from store.writing.labels import waiting_labels
from store.writing.typed_labels import anchored


def find_label(store: Store, start: str) -> Label:
    labels = {label.label_id: label for label in waiting_labels(store) if label.label_id.startswith(start)}
    labels = labels or {
        label.label_id: label for _, label in all_labels(store) if label.label_id.startswith(start)
    }
    if len(labels) != 1 or not start:
        how_many = "Several labels have" if labels and start else "No label has"
        raise UserError(f"{how_many} an id that starts with {start!r}. See `runner label list`.")
    return labels.popitem()[1]


def export_labels(store: Store, stream: TextIO) -> None:
    """Withdrawn labels go too, so that a withdrawal reaches the colleague who has the label."""
    labels = {label.label_id: label for _, label in all_labels(store)}
    for label in waiting_labels(store):  # Where the store cannot be written, they would never get out.
        if label.withdrawn_at or label.label_id not in labels:
            labels[label.label_id] = label
    for label in labels.values():
        print(json.dumps(asdict(replace(label, note=mask(label.note))), default=str), file=stream)


def read_labels(file: Path) -> tuple[list[Label], list[str]]:
    """The labels in the file, and what is wrong with each line that holds none."""
    adapter = TypeAdapter(Label)
    labels, problems = [], []
    for number, line in enumerate(file.read_bytes().removeprefix(BOM_UTF8).splitlines(), 1):
        if not line.strip():
            continue
        try:
            label = adapter.validate_json(line)
            if "label_id" not in json.loads(line):  # A script's file, too, can be imported twice.
                label.label_id = str(uuid5(NAMESPACE_OID, line.strip()))
            labels.append(anchored(_whole(label)))
        except ValidationError as error:
            first = error.errors()[0]
            problems.append(": ".join([f"{file}, line {number}", *map(str, first["loc"]), first["msg"]]))
        except UserError as error:
            problems.append(f"{file}, line {number}: {error}")
    return labels, problems


def _whole(label: Label) -> Label:
    is_claim = label.verdict is Verdict.CLAIM
    if (label.claim is not None, label.tag is None) != (is_claim, is_claim):
        raise UserError("a label holds a claim if its verdict is `claim`, and a tag otherwise")
    if not label.trial_key:
        raise UserError("a label needs a trial")
    if not all(0 <= step < 2**63 for step in label.steps):
        raise UserError("a step number is out of range")
    if (tag := label.tag and tag_named(label.tag)) == "":
        raise UserError("a tag needs a name")
    withdrawn_at = label.withdrawn_at and _utc(label.withdrawn_at)
    return replace(
        label,
        tag=tag,
        steps=sorted(set(label.steps)),
        created_at=_utc(label.created_at),
        withdrawn_at=withdrawn_at,
    )


def _utc(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


def tag_name(text: str) -> str:
    if not (name := tag_named(text)):
        raise UserError("A tag needs a name.")
    if name not in ALL_RULES and (close := get_close_matches(name, RULES, n=1, cutoff=0.85)):
        raise UserError(f"There is no tag {name}. Did you mean {close[0]}?")
    return name
