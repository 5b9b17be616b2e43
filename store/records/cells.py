"""The grid's cells, one character a step, so that a row is drawn without reading its steps."""

from itertools import product
from typing import NamedTuple

from store.records.findings import Kind, Review
from store.records.trial import Status, Trial


class Cell(NamedTuple):
    kind: Kind
    failed: bool
    several: bool
    """The step made more than one call."""


# Stored files hold these characters: a new kind goes at the end of Kind.
CELLS = {
    chr(ord("0") + n): Cell(*parts) for n, parts in enumerate(product(Kind, (False, True), (False, True)))
}
_CHARACTERS: dict[tuple[Kind, bool, bool], str] = {cell: character for character, cell in CELLS.items()}


def cells_of(trial: Trial, review: Review) -> str:
    return "".join(
        _CHARACTERS[kind, Status.FAILED in [call.status for call in step.calls], len(step.calls) > 1]
        for step, kind in zip(trial.steps, review.kinds, strict=True)
    )
