"""`runner summary`: as a page, as JSON, or as a row for each variant."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import asdict
from functools import cache

from rules.analysis.harness import ModelResult, compare_harnesses
from runner.reports import data
from runner.reports.gate import objections
from runner.reports.printable import Printable
from runner.reports.regraded import marked_regraded
from runner.reports.sections import Section
from store.db.database import Store
from store.db.selection import Selection
from store.queries import audit, scores
from store.queries.summary import totals
from store.queries.tasks import task_matrix
from store.queries.usage import usage
from tui.reports.audit import audit_page
from tui.reports.blocks import Block
from tui.reports.failures import failures_page
from tui.reports.groups import groups_page, read_groups
from tui.reports.harness import harness_page
from tui.reports.overview import overview_page
from tui.reports.summary import rates_page
from tui.reports.tasks import tasks_page
from tui.reports.usage import usage_page
from tui.reports.variants import COLUMNS, VariantRates, describe

_EMPTY = "There are no trials to sum up. `runner import PATH` adds some, and `runner batch TASKS` runs some."


def summary_report(
    store: Store,
    job_ids: Sequence[int] = (),
    k: int | None = None,
    sections: Collection[Section] = (),
    fail_on: Sequence[str] = (),
    regraded: bool = False,
) -> Printable:
    """For these jobs, or with none for all. With no sections, the page is an overview on one screen."""
    jobs = [job for job in scores.job_kinds(store) if not job_ids or job.job_id in job_ids]
    selection = Selection(job_ids=tuple(job.job_id for job in jobs))
    failing = objections(store, selection.job_ids, fail_on)
    found = cache(lambda: totals(store, selection.job_ids, pool=not sections, regraded=regraded))
    variants = cache(lambda: [describe(arm, k) for arm in found().arms])
    notes = [] if jobs else [_EMPTY]
    if k and variants() and not any(variant.repeats for variant in variants()):
        notes.append(f"No task has {k} scored attempts, so there is no pass@{k}.")

    def benchmarks() -> dict[scores.JobKind, list[ModelResult]]:
        return {job: _benchmark(store, job.job_id, variants(), regraded) for job in jobs if job.harnesses}

    pages: dict[Section, Callable[[], Iterable[Block]]] = {
        Section.RATES: lambda: rates_page(variants(), found().others, jobs),
        Section.GROUPS: lambda: groups_page(read_groups(store, selection)),
        Section.TAGS: lambda: failures_page(found()),
        Section.TASKS: lambda: tasks_page(task_matrix(store, selection)),
        Section.AUDIT: lambda: audit_page(audit.passes(store, selection), audit.audited(store, selection)),
        Section.TIME: lambda: usage_page(usage(store, selection)),
        Section.HARNESS: lambda: (
            block
            for job, models in benchmarks().items()
            if models
            for block in harness_page(job.name, models)
        ),
    }

    def page() -> list[Block]:
        if not jobs:
            return []
        if sections:
            blocks = [block for section in Section if section in sections for block in pages[section]()]
            notes.extend([] if blocks else [f"These jobs have nothing to show under {', '.join(sections)}."])
            return blocks
        more = [each for each in Section if each is not Section.HARNESS or any(job.harnesses for job in jobs)]
        return overview_page(found(), variants(), jobs, read_groups(store, selection), more)

    def json() -> data.Object:
        return (
            data.summary(found(), variants(), benchmarks())
            | data.groups(read_groups(store, selection))
            | data.tasks(task_matrix(store, selection))
            | {"usage": asdict(usage(store, selection))}
            | {"audit": [each._asdict() for each in audit.audited(store, selection)]}
        )

    report = Printable(page, json, lambda: (COLUMNS, [each.row() for each in variants()]), notes, failing)
    return marked_regraded(report, store, selection.job_ids) if regraded else report


def _benchmark(
    store: Store, job_id: int, variants: Sequence[VariantRates], regraded: bool
) -> list[ModelResult]:
    return compare_harnesses(
        scores.attempts(store, [v.arm for v in variants if v.arm.job_id == job_id], regraded)
    )
