"""`runner summary --fail-on`: the findings on which a nightly job stops."""

from collections.abc import Sequence

from rules.analysis.formats import counted
from rules.registry import tag_named
from store.db.database import Store
from store.db.selection import Selection
from store.queries import audit
from store.records import UserError
from store.text import one_line

_DOUBTED = "doubted"
_NAMED = 3


def objections(store: Store, job_ids: Sequence[int], names: Sequence[str]) -> list[str]:
    """Why the jobs fail the gate: one text for each name that is found in them."""
    known = [_DOUBTED, *audit.rule_names(store)] if names else []
    wanted = {name if name in known else tag_named(name): name for name in names}
    for rule, name in wanted.items():
        if rule not in known:
            raise UserError(f"--fail-on knows no {one_line(name, 60)!r}. Choose from: {', '.join(known)}.")
    if names and not job_ids:
        return ["Failing, since there are no trials to judge."]
    said, selection = [], Selection(job_ids=tuple(job_ids))
    for rule in wanted:
        if rule == _DOUBTED:
            found = [each for each in audit.audited(store, selection) if each.doubted]
        else:
            found = audit.found_by(store, selection, rule)
        if gravest := sorted({each.trial_id: each for each in reversed(found)}.values()):
            lines = [
                one_line(f"{each.trial} (trial {each.trial_id}): {each.reason}") for each in gravest[:_NAMED]
            ]
            more = [f"and {len(gravest) - _NAMED:,} more"] * (len(gravest) > _NAMED)
            said.append("\n  ".join([f"Failing on {rule}: {counted(len(gravest), 'trial')}.", *lines, *more]))
    return said
