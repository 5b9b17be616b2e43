"""`runner compare`, on two sides, an experiment or a file."""

from pathlib import Path

from rules.analysis import formats, gate
from rules.analysis.experiment import analyse
from rules.analysis.jobs import compare_attempts
from runner.reports import data
from runner.reports.naming import find_sides
from runner.reports.pairs_file import pair_rows, read_pairs
from runner.reports.printable import Printable
from runner.reports.regraded import marked_regraded
from store.db.database import Store
from store.queries import scores
from store.records import UserError
from store.text import one_line
from tui.reports.blocks import some
from tui.reports.experiment import experiment_page
from tui.reports.groups import group_changes
from tui.reports.jobs import jobs_page
from tui.reports.sides import variant_of, variants
from tui.reports.study import Study, read_study


def comparison_report(
    store: Store, first: str, second: str, *, whole: bool = False, regraded: bool = False
) -> Printable:
    a, b = find_sides(store, first, second)
    missing = scores.missing(store, a.arms), scores.missing(store, b.arms)
    found = compare_attempts(
        scores.attempts(store, a.arms, regraded), scores.attempts(store, b.arms, regraded), missing
    )
    if not found.scored and not found.crashed:
        causes = [
            f"{len(tasks):,} {cause} ({one_line(some(tasks, 1))})" for cause, tasks in found.excluded.items()
        ]
        if found.nameless:
            causes.append(f"{formats.counted(found.nameless, 'trial')} without a task name")
        raise UserError(f"No task was scored on both sides: {'; '.join(causes)}.")
    notes = [
        f"note: {text} pools the variants {some(pooled, 4)}. To compare one, write {text}:{pooled[0]}"
        for text, side in ((first, a), (second, b))
        if len(pooled := [one_line(variant_of(each.arms[0])) for each in variants(side)]) > 1
    ]
    report = Printable(
        lambda: jobs_page(a, b, found, group_changes(store, found), whole=whole),
        lambda: data.comparison(a, b, found, group_changes(store, found)),
        lambda: pair_rows(found.pairs),
        notes,
        gate.objections(found.regressed, gate.gaps(found)),
    )
    return marked_regraded(report, store, [arm.job_id for arm in (*a.arms, *b.arms)]) if regraded else report


def experiment_report(store: Store, job_id: int, operation: str | None = None) -> Printable:
    return _report(read_study(store, job_id, operation))


def pairs_file_report(path: Path) -> Printable:
    pairs, missing = read_pairs(path)
    return _report(Study(path.name, analyse(pairs, missing=missing), [], {}))


def _report(study: Study) -> Printable:
    return Printable(
        lambda: experiment_page(study),
        lambda: data.experiment(study),
        lambda: pair_rows(study.found.feasible.pairs),
        objections=gate.objections(study.found.regressed, gate.experiment_gaps(study.found)),
    )
