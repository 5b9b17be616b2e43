"""`runner report`: what goes into the one file, or into its first page as Markdown."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runner.reports.compare import comparison_report
from runner.reports.naming import find_sides
from runner.reports.sections import Section
from runner.reports.summary import summary_report
from store.db.database import Store
from store.db.selection import Selection
from store.queries.grid import rows_of
from store.queries.names import find_jobs
from store.queries.trials import load_trials
from store.records import UserError
from store.writing.stale import text_sizes
from tui.reports.blocks import Block, Card, Fold, some
from tui.reports.groups import group_card, groups_page, read_groups
from tui.reports.markdown import markdown
from tui.web.page import front, trial_pages
from tui.web.shortening import masked

_FIRST_PAGE = (Section.RATES, Section.GROUPS)
_TABS = {Section.TIME: "Time and cost"}


class Scope(NamedTuple):
    job_ids: tuple[int, ...]
    """Empty for all jobs."""
    comparison: Sequence[Block] = ()
    baseline_ids: tuple[int, ...] = ()


def scope_of(store: Store, jobs: Sequence[str], baseline: str | None) -> Scope:
    if baseline is None:
        return Scope(tuple(find_jobs(store, jobs)))
    if len(jobs) != 1:
        raise UserError("With --baseline, name the one job or variant to judge against it.")
    a, b = (tuple({arm.job_id for arm in side.arms}) for side in find_sides(store, baseline, jobs[0]))
    return Scope(b, list(comparison_report(store, baseline, jobs[0], whole=True).page()), a)


def first_page(store: Store, scope: Scope) -> str:
    blocks = [*scope.comparison, *_page(store, scope, *_FIRST_PAGE, Section.AUDIT)]
    cards = Fold("Each group and doubted pass", [block for block in blocks if isinstance(block, Card)])
    return markdown(masked([*(block for block in blocks if not isinstance(block, Card)), cards])) + "\n"


def web_page(store: Store, scope: Scope, size: int) -> Iterator[str]:
    """The file in pieces, which together take at most `size` bytes."""
    found = read_groups(store, Selection(job_ids=scope.job_ids))
    overview = [*_page(store, scope, Section.RATES), *groups_page(found)]
    tabs = {"Overview": overview, "Comparison": scope.comparison}
    for section in Section:
        if section not in _FIRST_PAGE:
            tabs[_TABS.get(section, section.capitalize())] = _page(store, scope, section)
    rows = rows_of(store, scope.job_ids + scope.baseline_ids)
    rows.sort(key=lambda row: (row.role != "attempt", row.task, row.job_id, row.variant, row.trial_id))
    groups = {
        link: g.trial_ids for g in (*found.groups, *found.common) if (link := group_card(g, found).anchor)
    }
    title = some(
        list(dict.fromkeys(row.job for row in rows if row.job_id in (scope.job_ids or [row.job_id])))
    )
    start = front(title, {name: page for name, page in tabs.items() if page}, rows, groups)
    if (left := size - len(start.encode())) < 100:
        raise UserError(f"The list of {len(rows):,} trials does not fit. Name fewer jobs, or raise --max-mb.")
    yield start
    sizes = text_sizes(store, [row.trial_id for row in rows])
    yield from trial_pages(load_trials(store, sorted(sizes, key=sizes.__getitem__)), len(sizes), left)


def _page(store: Store, scope: Scope, *sections: Section) -> Sequence[Block]:
    blocks = list(summary_report(store, scope.job_ids, sections=sections).page())
    if Section.RATES in sections and not blocks:
        raise UserError("There are no trials to report on. `runner import PATH` adds some.")
    return blocks
