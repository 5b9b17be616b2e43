"""A selection's failures, grouped by what they share. The view `failure_groups` does the work."""

from typing import NamedTuple

from store.db.database import Store
from store.db.selection import Selection, among

_MEMORY_MB = 600
_COMMON = """len(tasks) > 2 and (
    (kind = 'tool' and failures > 1) or (kind = 'cause' and owner <> 'model' and passes > 0)
)"""


class FailureGroup(NamedTuple):
    kind: str
    title: str
    rule: str | None
    owner: str | None
    explains: int
    """The failures that are counted here, and in no other group."""
    failures: int
    """All the failures that show it."""
    passes: int | None
    """None where passing runs are not looked at for it."""
    tasks: list[str]
    example: int
    step: int | None
    evidence: str
    reason: str | None
    """Both are the example's."""
    trial_ids: list[int]
    """Those that it explains. If there are none, all that show it."""


class Grouped(NamedTuple):
    groups: list[FailureGroup]
    """Those that explain any failure, in the order in which to fix them."""
    common: list[FailureGroup]
    """What explains none, and yet recurs in several tasks: faults of the harness, then tools' errors."""
    failures: int
    passes: int

    @property
    def ungrouped(self) -> int:
        return self.failures - sum(group.explains for group in self.groups)


def failure_groups(store: Store, selection: Selection) -> Grouped:
    condition, params = selection.where()
    with store.reading(_MEMORY_MB) as cursor:
        chosen = f"from stored.trials where role = 'attempt' and {condition}"
        cursor.execute(f"set variable selected = (select coalesce(list(trial_id), []) {chosen})", params)
        counts = "count(*) filter (outcome in ('failed', 'errored')), count(*) filter (outcome = 'passed')"
        [(failures, passes)] = cursor.execute(f"select {counts} {chosen}", params).fetchall()
        cursor.execute(
            f"select {', '.join(FailureGroup._fields)} from failure_groups "
            f"where explains > 0 or ({_COMMON}) order by place"
        )
        found = [FailureGroup(*row) for row in cursor.fetchall()]
        stepless = among("trial_id", [group.example for group in found if group.step is None])
        steps = dict(
            cursor.execute(f"select trial_id, step from suspects where rank = 1 and {stepless}").fetchall()
        )
    found = [g._replace(step=steps.get(g.example)) if g.step is None else g for g in found]
    return Grouped([g for g in found if g.explains], [g for g in found if not g.explains], failures, passes)
