"""What an experiment or a fork prints when it ends, and in place of running."""

from pathlib import Path

from rules.analysis.formats import counted
from runner.batch.servers import Servers
from runner.branching.paired import PairedResult, PairedRun
from runner.branching.paired_task import NO_FACTUAL
from runner.cli.options import Format
from runner.cli.output import print_report, print_rows, say, say_how_to_review
from runner.importing import open_store
from runner.planning.job import JobFolder
from runner.reports.compare import experiment_report
from store.queries.names import find_job
from store.records import UserError


def print_estimate(experiment: PairedRun, format: Format) -> None:
    count, design = len(experiment.tasks), experiment.design
    say(f"Dry run of {experiment.job.path}")
    pairs, runs = counted(count * design.pairs_a_task, "pair"), count * design.runs_a_task
    say(f"{counted(count, 'task')}: at most {pairs}, in {runs} runs")
    for command in Servers([experiment.variant], experiment.spec).commands():
        say(f"Server: {command}")
    if done := sum(1 for _ in experiment.job.path.glob("*/result.json")):
        say(f"Runs there already: {done}. The estimate is for the whole experiment.")
    print_rows(("turns_a_run", "model_calls", "without_shared_prefixes"), experiment.estimates(), format)


def print_result(experiment: PairedRun, result: PairedResult, db: Path, format: Format) -> bool:
    """True where nothing is missing."""
    pairs, missing, excluded, turns = result
    if pairs:
        print_pairs(db, experiment.job, format)
    taken = "Model calls" if experiment.variant.endpoint else "Turns of the rule-based agent"
    say(f"Pairs: {pairs}. {taken} in this command: {turns}.")
    if missing or excluded[NO_FACTUAL]:
        say(
            f"Pairs missing: {missing}. Factual runs missing: {excluded[NO_FACTUAL]}. "
            "The same command runs them again, and only them."
        )
    elif not pairs:
        raise UserError(f"Every task is excluded: {'; '.join(excluded)}. `runner fork` takes any step.")
    return not (missing or excluded[NO_FACTUAL] or experiment.problems)


def print_pairs(db: Path, job: JobFolder, format: Format) -> None:
    store = open_store(db)
    print_report(experiment_report(store, find_job(store, job.id)), format)
    say_how_to_review(job.path, db)
