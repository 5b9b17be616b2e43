"""A report that counts replays' rewards says so, in each of its forms."""

from collections.abc import Sequence

from runner.reports.printable import Printable
from store.db.database import Store
from store.queries.replays import regrades
from store.records import UserError
from tui.reports.replay import regrade_notice


def marked_regraded(report: Printable, store: Store, job_ids: Sequence[int]) -> Printable:
    regraded, changed = regrades(store, job_ids)
    if not regraded:
        raise UserError("No trial here has a regraded reward. `runner replay JOB --last` makes them.")
    notice = regrade_notice(regraded, changed)

    def json() -> object:
        figures = report.json()
        assert isinstance(figures, dict)
        return figures | {"regraded": {"trials": regraded, "changed": changed}}

    def rows() -> tuple[Sequence[str], list[Sequence[object]]]:
        columns, plain = report.rows()
        return [*columns, "rewards"], [[*row, "regraded"] for row in plain]

    return report._replace(page=lambda: [notice, *report.page()], json=json, rows=rows)
