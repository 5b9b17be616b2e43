"""The job that holds an experiment or a fork, and what is printed about it."""

from collections.abc import Sequence
from pathlib import Path

from runner.batch.job import Facts, JobFolder, digest
from runner.batch.spec import Spec
from runner.batch.suite import VERSIONS, Suite, Task
from runner.batch.variants import Variant
from runner.cli.options import Format
from runner.experiment import wording
from runner.importing import open_store
from runner.reports.compare import print_experiment
from store.names import find_job
from store.records import UserError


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
    fixed = {
        "back end": suite.backend,
        "back end option": spec.backend_options,
        "variant": {variant.name: variant.essence() for variant in variants},
        "the wording of experiments": wording.VERSION,
        **own,
    }
    contents = {f"task {task.name}": task.checksum for task in tasks}
    name = spec.job_name or f"{title}-{digest([fixed, contents, naming])[:6]}"
    if name in (".", "..") or "/" in name:
        raise UserError("--job-name is a name, not a path. The folder that holds jobs is -o.")
    versions = {f"version of {package}": number for package, number in VERSIONS.items()}
    return JobFolder.at(spec.jobs_dir / name, fixed, contents | versions)


def print_pairs(db: Path, job: JobFolder, format: Format) -> None:
    store = open_store(db)
    print_experiment(store, find_job(store, job.id), format)
