"""What a job is held to, for batches, experiments and forks alike, and the name that follows from it."""

from collections.abc import Sequence

from runner.experiment import wording
from runner.planning.job import Facts, JobFolder, digest
from runner.planning.spec import Settings, Spec
from runner.planning.suite import VERSIONS, Suite, Task
from runner.planning.variants import Variant
from runner.variables import fingerprint
from store.records import UserError

PACKAGE_VERSIONS = {"version of harbor": VERSIONS["harbor"]}
"""A job goes on after stepgrid's upgrade, since each trial records the version, prompt and options it had."""


def fixed_facts(spec: Spec, suite: Suite, variants: Sequence[Variant]) -> Settings:
    """The options that bear on results. Their names are shown when a change is refused."""
    fixed: Settings = {
        "back end": suite.backend,
        "back end option": spec.backend_options,
        "agent environment": _fingerprints(spec.agent_env),
        "variant": {variant.name: variant.essence() for variant in variants},
    }
    fixed |= spec.controls.essence()
    if spec.verifier_env:
        fixed["verifier environment"] = _fingerprints(spec.verifier_env)
    if spec.serve_args:
        fixed["arguments of vllm serve"] = digest(spec.serve_args)[:12]
    return fixed


def task_versions(tasks: Sequence[Task]) -> dict[str, str]:
    return {f"task {task.name}": task.checksum for task in tasks}


def job_name(spec: Spec, title: str, *facts: object) -> str:
    """The same command must find the same job, so the default name holds no date."""
    name = spec.job_name or f"{title}-{digest(facts)[:6]}"
    if name in (".", "..") or "/" in name:
        raise UserError("--job-name is a name, not a path. The folder that holds jobs is -o.")
    return name


def _fingerprints(env: dict[str, str]) -> dict[str, str | None]:
    """A key or a password has none: it may be renewed in the middle of a job."""
    if not env:
        return {}
    from harbor.utils.env import is_sensitive_env_key

    return {name: None if is_sensitive_env_key(name) else fingerprint(name, env[name]) for name in env}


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
