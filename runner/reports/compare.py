"""`runner compare`, on two sides, an experiment or a file. Each returns why it would fail a gate."""

from collections.abc import Callable
from pathlib import Path

from rules.analysis import gate, wording
from rules.analysis.effect import Pair
from rules.analysis.experiment import analyse
from rules.analysis.jobs import compare_attempts
from runner.cli.options import Format
from runner.cli.output import print_json, print_rows, say
from runner.reports import data
from runner.reports.naming import find_sides
from runner.reports.pairs_file import pair_rows, read_pairs
from runner.reports.printing import print_page
from store.db.database import Store
from store.queries import scores
from store.records import UserError
from store.text import one_line
from tui.reports.blocks import Block, some
from tui.reports.experiment import experiment_page
from tui.reports.jobs import jobs_page
from tui.reports.markdown import markdown
from tui.reports.sides import variant_of, variants
from tui.reports.study import Study, read_study


def print_comparison(store: Store, first: str, second: str, format: str = Format.TABLE) -> list[str]:
    a, b = find_sides(store, first, second)
    missing = scores.missing(store, a.arms), scores.missing(store, b.arms)
    found = compare_attempts(scores.attempts(store, a.arms), scores.attempts(store, b.arms), missing)
    if not found.scored and not found.crashed:
        causes = [
            f"{len(tasks):,} {cause} ({one_line(some(tasks, 1))})" for cause, tasks in found.excluded.items()
        ]
        if found.nameless:
            causes.append(f"{wording.counted(found.nameless, 'trial')} without a task name")
        raise UserError(f"No task was scored on both sides: {'; '.join(causes)}.")
    _print(format, lambda: jobs_page(a, b, found), lambda: data.comparison(a, b, found), found.pairs)
    for text, side in (first, a), (second, b):
        if len(pooled := [one_line(variant_of(each.arms[0])) for each in variants(side)]) > 1:
            say(
                f"note: {text} pools the variants {some(pooled, 4)}. To compare one, write {text}:{pooled[0]}"
            )
    return gate.objections(found.regressed, gate.gaps(found))


def print_experiment(
    store: Store, job_id: int, format: str = Format.TABLE, operation: str | None = None
) -> list[str]:
    return _print_study(read_study(store, job_id, operation), format)


def print_pairs_file(path: Path, format: str = Format.TABLE) -> list[str]:
    pairs, missing = read_pairs(path)
    return _print_study(Study(path.name, analyse(pairs, missing=missing), [], {}), format)


def _print_study(study: Study, format: str) -> list[str]:
    _print(format, lambda: experiment_page(study), lambda: data.experiment(study), study.found.feasible.pairs)
    return gate.objections(study.found.regressed, gate.experiment_gaps(study.found))


def _print(
    format: str, page: Callable[[], list[Block]], json: Callable[[], object], pairs: list[Pair]
) -> None:
    if format == Format.JSON:
        print_json(json())
    elif format == Format.CSV:
        print_rows(*pair_rows(pairs), Format.CSV)
    elif format == Format.TABLE:
        print_page(page(), recap=True)
    else:
        print(markdown(page()))
