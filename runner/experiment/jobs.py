"""The job that holds an experiment or a fork, and what is printed about it."""

from collections.abc import Sequence
from pathlib import Path

from runner.batch.configuration import PACKAGE_VERSIONS, fixed_facts, job_name, task_versions
from runner.batch.job import Facts, JobFolder
from runner.batch.spec import Spec
from runner.batch.suite import Suite, Task
from runner.batch.variants import Variant
from runner.cli.options import Format
from runner.cli.output import print_report, say_how_to_review
from runner.experiment import wording
from runner.importing import open_store
from runner.reports.compare import experiment_report
from store.queries.names import find_job


def experiment_job(
    spec: Spec,
    suite: Suite,
    tasks: Sequence[Task],
    variants: Sequence[Variant],
    title: str,
    own: Facts,
    naming: Facts,
) -> JobFolder:
    """`own` may never change in this job. `naming` only tells default names apart."""
    fixed = {**fixed_facts(spec, suite, variants), "the wording of experiments": wording.VERSION, **own}
    contents = task_versions(tasks)
    name = job_name(spec, title, fixed, contents, naming)
    return JobFolder.at(spec.jobs_dir / name, fixed, contents | PACKAGE_VERSIONS)


def print_pairs(db: Path, job: JobFolder, format: Format) -> None:
    store = open_store(db)
    print_report(experiment_report(store, find_job(store, job.id)), format)
    say_how_to_review(job.path, db)
