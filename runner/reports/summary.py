"""`runner summary`: one reading of the store, as a page, as JSON or as a row for each variant."""

from collections.abc import Sequence

from rules.stats.harness import compare_harnesses
from runner.cli.options import Format
from runner.cli.output import print_json, print_rows, say
from runner.reports import data
from runner.reports.printing import print_page
from runner.reports.summary_page import summary_page
from runner.reports.variants import COLUMNS, describe
from store.database import Store
from store.queries import scores
from store.queries.summary import totals
from tui.compare.pages.harness import harness_page

_EMPTY = "There are no trials to sum up. `runner import PATH` adds some, and `runner batch TASKS` runs some."


def print_summary(
    store: Store, job_ids: Sequence[int] = (), format: Format = Format.TABLE, k: int | None = None
) -> None:
    """For these jobs, or with none for all."""
    found = totals(store, job_ids)
    variants = [describe(arm, k) for arm in found.arms]
    jobs = [job for job in scores.job_kinds(store) if not job_ids or job.job_id in job_ids]
    if not jobs:
        say(_EMPTY)
    if format is Format.CSV:
        print_rows(COLUMNS, [variant.row() for variant in variants], format)
        return
    benchmarks = {
        job: compare_harnesses(
            scores.attempts(store, [v.arm for v in found.arms if v.arm.job_id == job.job_id])
        )
        for job in jobs
        if job.harnesses
    }
    if format is Format.JSON:
        print_json(data.summary(found, variants, benchmarks))
    elif jobs:
        reports = (harness_page(job.name, models) for job, models in benchmarks.items() if models)
        print_page([*summary_page(found, variants, jobs), *(block for report in reports for block in report)])
