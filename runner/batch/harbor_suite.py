"""Harbor's tasks, run by Harbor."""

import logging
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import UUID

from harbor.environments.factory import EnvironmentFactory
from harbor.models.trial.config import TaskConfig, TrialConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.trial.trial import Trial

from runner.agent.base import ModelAgent
from runner.batch import janitor
from runner.batch.harbor_agents import agent_config, checked
from runner.batch.spec import Settings
from runner.batch.suite import Attempt, Task
from runner.batch.variants import Variant
from runner.experiment.directed_agent import DirectedAgent
from runner.experiment.intervention import Intervention
from runner.sandbox import Backend
from runner.sandbox.backends import BUBBLEWRAP
from runner.sandbox.core import SandboxLostError
from store.records import Role, UserError
from store.sidecar import Sidecar
from store.text import one_line


@dataclass(slots=True)
class HarborSuite:
    tasks: list[Task]
    sandbox: Backend
    backend_options: Settings = field(default_factory=dict)
    agent_env: dict[str, str] = field(default_factory=dict)
    defaults: Settings = field(default_factory=lambda: {"agent": "stepgrid"})

    def __post_init__(self) -> None:
        config = self.sandbox.config(self.backend_options)
        try:
            EnvironmentFactory.run_preflight(config.type, config.import_path, config.kwargs)
        except (ValueError, RuntimeError, ImportError, SystemExit) as error:
            raise UserError(
                f"The back end {self.backend} is not ready: {one_line(str(error), 600)}"
            ) from None

    @property
    def backend(self) -> str:
        return self.sandbox.name

    def check(self, variant: Variant) -> Variant:
        if variant.agent == "terminus-2" and self.sandbox == BUBBLEWRAP:
            # Each trial would first spend a minute trying to download asciinema, with no network.
            variant = replace(variant, options={"record_terminal_session": False} | variant.options)
        return checked(variant, self.agent_env)

    async def play(
        self, attempt: Attempt, folder: Path, sidecar: Sidecar, intervention: Intervention | None = None
    ) -> None:
        config = TrialConfig(
            task=TaskConfig(path=attempt.task.path, source=attempt.task.dataset),
            trial_name=folder.name,
            trials_dir=folder.parent,
            agent=agent_config(
                attempt.variant, {} if attempt.role is Role.ORACLE else self.agent_env, attempt.script
            ),
            environment=self.sandbox.config(self.backend_options),
            override_error_policy=_not_graded(),
            job_id=UUID(sidecar.job_id) if sidecar.job_id else None,
        )
        if intervention:
            config.agent.name = DirectedAgent.import_path()
        trial = await Trial.create(config)
        if isinstance(trial.agent, ModelAgent) and not trial.task.has_steps:
            trial.agent.time_limit_s = trial.agent_timeout_sec
        if intervention and isinstance(trial.agent, DirectedAgent):
            trial.agent.intervention = intervention
        setup = sidecar.setup | {"backend_options": self.backend_options}
        replace(sidecar, time_limit_s=trial.agent_timeout_sec, setup=setup).write(folder)
        with self._removed_if_killed(trial.agent_environment.session_id):
            await trial.run()
        _forget(trial.logger)

    async def close(self) -> None:
        """Each trial stops its own sandbox."""

    def _removed_if_killed(self, session: str) -> AbstractContextManager[None]:
        """Containers outlive a killed runner. Bubblewrap's sandboxes die with it."""
        if self.backend != "docker":
            return nullcontext()
        project = re.sub("[^a-z0-9_-]", "-", session.lower())
        return janitor.if_killed("docker", "compose", "-p", project, "down", "--volumes", "--timeout", "0")


def _forget(logger: logging.Logger) -> None:
    """Harbor makes several loggers for each trial, and Python keeps every logger for ever."""
    known = logger.manager.loggerDict
    # Until the parent is a real logger, its placeholder holds on to the children too.
    logging.getLogger(logger.name.rpartition(".")[0])
    for name in [name for name in known if name.startswith(logger.name)]:
        del known[name]


def _not_graded() -> dict[str, ErrorPolicyOverride]:
    """The errors that say nothing about the agent's skill, by name, as Harbor knows errors.

    Left alone, Harbor takes an unknown error for a valid score, and after a model's error that it does know
    it still runs the verifier and writes a reward of 0.
    """
    names = [name for name, p in ERROR_POLICIES.items() if p.should_grade and not p.has_valid_reward]
    names += ["BadGatewayError", SandboxLostError.__name__, *_names(UserError)]
    return dict.fromkeys(sorted(names), ErrorPolicyOverride(should_grade=False, has_valid_reward=False))


def _names(error: type[Exception]) -> list[str]:
    return [error.__name__, *(name for kind in error.__subclasses__() for name in _names(kind))]
