"""`runner tag`: a draft's hits."""

from runner.reports.printable import Printable
from store.queries.own_tags import Draft
from tui.reports.drafts import draft_page

_COLUMNS = ("trial_id", "name", "outcome", "steps", "evidence")


def draft_report(draft: Draft) -> Printable:
    rows = [(hit.trial_id, name, outcome, hit.steps, hit.evidence) for hit, name, outcome in draft.hits]
    shares = {"failures": draft.failures, "passes": draft.passes}
    return Printable(
        lambda: draft_page(draft),
        lambda: {
            **{noun: {"hit": hit, "of": whole} for noun, (hit, whole) in shares.items()},
            "hits": [dict(zip(_COLUMNS, row, strict=True)) for row in rows],
        },
        lambda: (_COLUMNS, rows),
    )
