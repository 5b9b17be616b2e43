"""What the grid can be filtered, sorted and grouped by."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from store.queries.grid import Row
from store.records import CELLS
from tui.drawing.words import tag_title

UNTAGGED = "untagged"
WHO_AND_WHAT = ("job", "agent", "model", "variant", "task")


class Facet(NamedTuple):
    field: str
    value: str | int
    """A job is known by its id, since two may share a name."""


def _tags(row: Row) -> Sequence[str]:
    return [tag.tag for tag in row.tags] or [UNTAGGED] * row.failed


def _review(row: Row) -> Sequence[str]:
    return ["reviewed"] if row.reviewed else ["unreviewed"] * row.awaits_review


FIELDS: dict[str, Callable[[Row], Sequence[str | int]]] = {
    "outcome": lambda row: (row.outcome,),
    "audit": lambda row: ["doubted"] * row.doubted,
    "tag": _tags,
    "label": lambda row: (row.failure_label,),
    "review": _review,
    "files": lambda row: ["with a problem"] * row.has_problem,
    "job": lambda row: (row.job_id,),
    "agent": lambda row: (row.agent,),
    "model": lambda row: (row.model,),
    "variant": lambda row: (row.variant,),
    "branch": lambda row: (row.branch,),
    "role": lambda row: (row.role,),
    "task": lambda row: (row.task,),
}


def matching(rows: Sequence[Row], chosen: Iterable[Facet]) -> Sequence[Row]:
    """The rows that have one chosen value of every field in which any is chosen."""
    wanted: dict[str, set[str | int]] = {}
    for field, value in chosen:
        wanted.setdefault(field, set()).add(value)
    for field, values in wanted.items():
        rows = [row for row in rows if not values.isdisjoint(FIELDS[field](row))]
    return rows


def facet_counts(rows: Sequence[Row], chosen: Sequence[Facet]) -> dict[Facet, int]:
    """Each facet on offer, with its number of rows under the other fields' filters."""
    counts: dict[Facet, int] = {}
    for field, values_of in FIELDS.items():
        among = matching(rows, [facet for facet in chosen if facet.field != field])
        found = Counter(value for row in among for value in values_of(row) if value != "")
        counts |= {Facet(field, value): n for value, n in found.most_common()}
    return counts | {facet: 0 for facet in chosen if facet not in counts}


def title(facet: Facet, jobs: dict[int, str]) -> str:
    if isinstance(facet.value, int):
        return jobs.get(facet.value, "removed")
    return tag_title(facet.value) if facet.field == "tag" else facet.value


class Grouping(StrEnum):
    JOB = "job"
    TASK = "task"
    NONE = "nothing"


_WORST_FIRST = {"errored": 0, "failed": 1, "unknown": 2, "running": 3, "passed": 4}
_UNFAILED = str.maketrans({character: None for character, cell in CELLS.items() if not cell.failed})

SORTS: dict[str, Callable[[Row], float | str] | None] = {
    "task": None,
    "outcome": lambda row: _WORST_FIRST[row.outcome] - row.doubted / 2,
    "tag": lambda row: " ".join(sorted(tag.tag for tag in row.tags)) or "~",
    "most steps": lambda row: -len(row.cells),
    "fewest steps": lambda row: len(row.cells),
    "most failed steps": lambda row: -len(row.cells.translate(_UNFAILED)),
    "most tokens": lambda row: -(row.tokens or 0),
    "longest time": lambda row: -(row.duration_s or 0),
    "highest cost": lambda row: -(row.cost_usd or 0),
}
