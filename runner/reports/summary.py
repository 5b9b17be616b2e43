"""`runner summary`: as a page, as JSON, or as a row for each variant."""

from collections.abc import Iterator, Sequence

from rules.analysis.harness import ModelResult, compare_harnesses
from runner.reports import data
from runner.reports.printable import Printable
from store.db.database import Store
from store.queries import scores
from store.queries.summary import totals
from tui.reports.blocks import Block, Paragraph, Tone
from tui.reports.failures import brief_failures, failures_page
from tui.reports.harness import harness_page
from tui.reports.summary import by_agent, by_job
from tui.reports.variants import COLUMNS, VariantRates, describe

_MANY_JOBS = 12
_MORE = "runner summary JOB gives all of one job, and --full all of every job."
_EMPTY = "There are no trials to sum up. `runner import PATH` adds some, and `runner batch TASKS` runs some."


def summary_report(
    store: Store, job_ids: Sequence[int] = (), k: int | None = None, *, brief: bool = False
) -> Printable:
    """For these jobs, or with none for all. With `brief`, the page of many jobs goes by agent."""
    jobs = [job for job in scores.job_kinds(store) if not job_ids or job.job_id in job_ids]
    many = brief and len(jobs) > _MANY_JOBS and not k
    found = totals(store, [job.job_id for job in jobs], pool=many)
    variants = [describe(arm, k) for arm in found.arms]
    notes = [] if jobs else [_EMPTY]
    if k and variants and not any(variant.repeats for variant in variants):
        notes.append(f"No task has {k} scored attempts, so there is no pass@{k}.")

    def benchmarks() -> dict[scores.JobKind, list[ModelResult]]:
        return {job: _benchmark(store, job.job_id, variants) for job in jobs if job.harnesses}

    def page() -> Iterator[Block]:
        if many:
            yield from by_agent(variants, [describe(arm, k) for arm in found.pooled], jobs)
            yield from [*brief_failures(found), Paragraph(_MORE, Tone.DIM)]
        elif jobs:
            yield from by_job(variants, found.others, jobs) + failures_page(found)
            for job, models in benchmarks().items():
                yield from harness_page(job.name, models) if models else ()

    rows = [variant.row() for variant in variants]
    return Printable(
        page, lambda: data.summary(found, variants, benchmarks()), lambda: (COLUMNS, rows), notes
    )


def _benchmark(store: Store, job_id: int, variants: Sequence[VariantRates]) -> list[ModelResult]:
    return compare_harnesses(scores.attempts(store, [v.arm for v in variants if v.arm.job_id == job_id]))
