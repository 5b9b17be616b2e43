"""`runner summary`: as a page, as JSON, or as a row for each variant."""

from collections.abc import Sequence

from rules.analysis.harness import ModelResult, compare_harnesses
from runner.cli.options import Format
from runner.cli.output import print_json, print_rows, say
from runner.reports import data
from runner.reports.printing import print_page
from store.db.database import Store
from store.queries import scores
from store.queries.summary import totals
from tui.reports.blocks import Paragraph, Tone
from tui.reports.failures import brief_failures, failures_page
from tui.reports.harness import harness_page
from tui.reports.summary import by_agent, by_job
from tui.reports.variants import COLUMNS, VariantRates, describe

_MANY_JOBS = 12
_MORE = "runner summary JOB gives all of one job, and --full all of every job."
_EMPTY = "There are no trials to sum up. `runner import PATH` adds some, and `runner batch TASKS` runs some."


def print_summary(
    store: Store,
    job_ids: Sequence[int] = (),
    format: Format = Format.TABLE,
    k: int | None = None,
    *,
    full: bool = False,
) -> None:
    """For these jobs, or with none for all."""
    jobs = [job for job in scores.job_kinds(store) if not job_ids or job.job_id in job_ids]
    if not jobs:
        say(_EMPTY)
    many = format is Format.TABLE and len(jobs) > _MANY_JOBS and not (full or k)
    found = totals(store, [job.job_id for job in jobs], pool=many)
    variants = [describe(arm, k) for arm in found.arms]
    if k and variants and not any(variant.repeats for variant in variants):
        say(f"No task has {k} scored attempts, so there is no pass@{k}.")
    if format is Format.CSV:
        print_rows(COLUMNS, [variant.row() for variant in variants], format)
        return
    if many:
        pooled = [describe(arm, k) for arm in found.pooled]
        print_page([*by_agent(variants, pooled, jobs), *brief_failures(found), Paragraph(_MORE, Tone.DIM)])
        return
    benchmarks = {job: _benchmark(store, job.job_id, variants) for job in jobs if job.harnesses}
    if format is Format.JSON:
        print_json(data.summary(found, variants, benchmarks))
    elif jobs:
        reports = [
            block for job, models in benchmarks.items() if models for block in harness_page(job.name, models)
        ]
        print_page([*by_job(variants, found.others, jobs), *failures_page(found), *reports])


def _benchmark(store: Store, job_id: int, variants: Sequence[VariantRates]) -> list[ModelResult]:
    return compare_harnesses(scores.attempts(store, [v.arm for v in variants if v.arm.job_id == job_id]))
