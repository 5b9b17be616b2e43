"""Real tasks, environments and trials by default on the bubblewrap sandbox."""

from contextlib import asynccontextmanager
from uuid import uuid4

import pytest
from harbor.environments.factory import EnvironmentFactory
from harbor.models.task.task import Task
from harbor.models.trial.config import AgentConfig, TaskConfig, TrialConfig
from harbor.models.trial.config import EnvironmentConfig as TrialEnvironmentConfig
from harbor.models.trial.paths import TrialPaths
from harbor.trial.trial import Trial

from runner.sandbox.backends import choose_backend
from store.records import UserError


def _why_no_sandbox():
    try:
        choose_backend("bubblewrap")
    except UserError as error:
        return str(error)
    return ""


needs_sandbox = pytest.mark.skipif(bool(_why_no_sandbox()), reason=_why_no_sandbox())

DOCKERFILE = "FROM debian:bookworm\nWORKDIR /app\n"
TEST = "if [ -f /app/done ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt"


def make_task(folder, dockerfile=DOCKERFILE, solution="touch /app/done", test=TEST, config="", files=None):
    """A Harbor task that passes once /app/done exists. `files` go into its environment folder."""
    texts = {
        "task.toml": config,
        "instruction.md": "Create /app/done.\n",
        "environment/Dockerfile": dockerfile,
        "solution/solve.sh": f"#!/bin/bash\n{solution}\n",
        "tests/test.sh": f"#!/bin/bash\n{test}\n",
        **{f"environment/{name}": text for name, text in (files or {}).items()},
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def new_environment(task_folder, scratch, backend, **settings):
    task = Task(task_folder)
    paths = TrialPaths(scratch / "trial")
    paths.mkdir()
    return EnvironmentFactory.create_environment_from_config(
        TrialEnvironmentConfig(**choose_backend(backend).environment({})).model_copy(update=settings),
        environment_dir=task.paths.environment_dir,
        environment_name=task.name,
        session_id=f"test-{uuid4().hex[:8]}",
        trial_paths=paths,
        task_env_config=task.config.environment,
    )


@asynccontextmanager
async def environment(task_folder, scratch, backend="bubblewrap", **settings):
    started = new_environment(task_folder, scratch, backend, **settings)
    try:
        await started.start(force_build=False)
        yield started
    finally:
        await started.stop(delete=True)


async def run_trial(task_folder, scratch, backend="bubblewrap", **agent):
    """Run one trial through Harbor, by default the oracle's. Returns its result and its folder."""
    config = TrialConfig(
        task=TaskConfig(path=task_folder),
        trials_dir=scratch / "trials",
        agent=AgentConfig(**agent),
        environment=TrialEnvironmentConfig(**choose_backend(backend).environment({})),
    )
    result = await (await Trial.create(config)).run()
    return result, config.trials_dir / config.trial_name
