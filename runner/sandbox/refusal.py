"""What can be known of a task on bubblewrap without building it."""

from pathlib import Path

from harbor.models.task.config import EnvironmentConfig, TaskOS
from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import resolve_verifier_environment_definition
from harbor.models.trial.config import EnvironmentConfig as TrialEnvironmentConfig

from runner.sandbox.build import read_recipe
from runner.sandbox.dockerfile import UnsupportedError, check_user


def why_refused(task_folder: Path, overrides: TrialEnvironmentConfig | None = None) -> str | None:
    """Why bubblewrap is sure to refuse the task. With None, its build may still fail."""
    task = Task(task_folder)
    config, steps = task.config, task.config.steps or []
    overrides = overrides or TrialEnvironmentConfig()
    try:
        if overrides.mounts:
            raise UnsupportedError("it mounts folders of the host")
        _check_environment(config.environment, task.paths.environment_dir, overrides)
        for phases in [(config.agent, config.verifier), *((step.agent, step.verifier) for step in steps)]:
            for phase in phases:
                check_user(phase.user)
                _check_network(phase.network_mode)
        for step in [*steps] if steps else [None]:
            if separate := resolve_verifier_environment_definition(
                config, task.paths, step, validate_inputs=False
            ):
                _check_environment(separate.config, separate.directory, overrides)
    except UnsupportedError as error:
        return str(error)
    return None


def _check_environment(config: EnvironmentConfig, folder: Path, overrides: TrialEnvironmentConfig) -> None:
    if (config.gpus if overrides.override_gpus is None else overrides.override_gpus) or config.tpu:
        raise UnsupportedError("it needs a GPU or a TPU")
    if config.os is not TaskOS.LINUX:
        raise UnsupportedError("it needs Windows")
    _check_network(config.network_mode)
    read_recipe(folder)


def _check_network(mode: str | None) -> None:
    if mode == "allowlist":
        raise UnsupportedError("it needs a network allowlist")
