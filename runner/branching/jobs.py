"""The job that holds an experiment or a fork."""

from collections.abc import Sequence

from runner.experiment import wording
from runner.planning.configuration import PACKAGE_VERSIONS, fixed_facts, job_name, task_versions
from runner.planning.job import Facts, JobFolder
from runner.planning.spec import Spec
from runner.planning.suite import Suite, Task
from runner.planning.variants import Variant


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
