"""Harbor's tasks, run by Harbor."""

import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

from harbor.agents.factory import AgentFactory
from harbor.environments.factory import EnvironmentFactory
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, TaskConfig, TrialConfig, VerifierConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.trial.trial import Trial
from harbor.utils.env import resolve_env_vars

from runner.agent.base import ModelAgent
from runner.experiment.directed_agent import DirectedAgent
from runner.experiment.intervention import Intervention
from runner.files import write_json, write_sidecar
from runner.planning.spec import Settings, Spec, validated
from runner.planning.suite import Task, TrialPlan
from runner.planning.variants import Variant
from runner.sandbox.backends import BUBBLEWRAP, Backend
from runner.sandbox.core import SandboxLostError
from runner.sandbox.refusal import why_refused
from runner.suites.harbor.agents import agent_config, checked
from runner.suites.harbor.tasks import NEEDS, trial_lock
from runner.suites.harbor.time_outs import watch_server
from runner.variables import Mask, by_reference
from store.records import Role, UserError
from store.sidecar import Sidecar
from store.text import one_line


@dataclass(slots=True)
class HarborSuite:
    tasks: list[Task]
    sandbox: Backend
    spec: Spec
    defaults: Settings
    _agent_env: dict[str, str] = field(init=False)
    _verifier_env: dict[str, str] = field(init=False)
    _refusals: dict[Task, str | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._agent_env = by_reference(self.spec.agent_env, "AGENT")
        self._verifier_env = by_reference(self.spec.verifier_env, "VERIFIER")
        controls = self.spec.controls
        validated(AgentConfig, controls.section("agent"), "The options")
        validated(VerifierConfig, controls.section("verifier"), "The options")
        config = self._environment()
        try:
            EnvironmentFactory.validate_resource_policies(config)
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
        return checked(variant, self._agent_env)

    async def refusal(self, attempt: TrialPlan) -> str | None:
        task, agent = attempt.task, attempt.variant.agent
        if task not in self._refusals:
            self._refusals[task] = await self._backend_refusal(task)
        if cause := self._refusals[task]:
            return f"{self.backend} cannot run it: {one_line(cause, 300).rstrip('.')}"
        if agent not in ("oracle", "nop") and task.needs:
            able = AgentFactory.get_agent_class_from_config(self.agent_config(attempt)).capabilities
            if lacking := [NEEDS[need] for need in sorted(task.needs) if not getattr(able, need)]:
                return f"the agent {agent} does not support {' or '.join(lacking)}"
        return None

    async def _backend_refusal(self, task: Task) -> str | None:
        """Harbor checks a trial against its back end as it creates it, which starts nothing."""
        if self.sandbox == BUBBLEWRAP and (cause := why_refused(task.path, self._environment())):
            return cause
        with TemporaryDirectory() as folder:
            config = self.trial_config(TrialPlan(task, Variant("nop", "nop")), Path(folder, "check"))
            config.task = TaskConfig(path=task.path)
            try:
                trial = await Trial.create(config)
            except (ValueError, RuntimeError, OSError) as error:
                return str(error)
            forget_logger(trial.logger)
        return None

    def task_config(self, task: Task) -> TaskConfig:
        return task.origin.task if task.origin else TaskConfig(path=task.path)

    def agent_config(self, attempt: TrialPlan) -> AgentConfig:
        env = {} if attempt.role is Role.ORACLE else self._agent_env
        config = agent_config(attempt.variant, env, attempt.script)
        return AgentConfig(**dict(config) | self.spec.controls.section("agent"))

    def trial_config(self, attempt: TrialPlan, folder: Path, job_id: str | None = None) -> TrialConfig:
        controls = self.spec.controls
        return TrialConfig(
            task=self.task_config(attempt.task),
            trial_name=folder.name,
            trials_dir=folder.parent,
            agent=self.agent_config(attempt),
            environment=self._environment(),
            verifier=VerifierConfig(env=self._verifier_env, **controls.section("verifier")),
            override_error_policy=_not_graded(),
            job_id=UUID(job_id) if job_id else None,
            **controls.section(),
        )

    def _environment(self) -> EnvironmentConfig:
        fields = self.sandbox.environment(self.spec.backend_options)
        return validated(EnvironmentConfig, fields | self.spec.controls.section("environment"), "The options")

    def mask(self, public: str = "") -> Mask:
        allowed = [(name, os.environ.get(name, "")) for name in self.spec.allow_env]
        given = (
            pair for env in (self._agent_env, self._verifier_env) for pair in resolve_env_vars(env).items()
        )
        return Mask.of([*given, *allowed], public)

    async def play(
        self, attempt: TrialPlan, folder: Path, sidecar: Sidecar, intervention: Intervention | None = None
    ) -> None:
        task = attempt.task
        config = self.trial_config(attempt, folder, sidecar.job_id)
        if intervention:
            config.agent.name = DirectedAgent.import_path()
        # Given its place in a registry, Harbor could download the task again, over the running trials' copy.
        config.task = TaskConfig(path=task.path)
        trial = await Trial.create(config)
        if task.origin:
            trial.config.task = task.origin.task
            lock = trial_lock(trial.config, task)
            write_json(trial.paths.lock_path, lock.model_dump(mode="json", exclude_none=True))
        mask = self.mask(public=trial.config.model_dump_json() + trial.task.instruction)
        if isinstance(trial.agent, ModelAgent):
            trial.agent.mask = mask
            trial.agent.time_limit_s = None if trial.task.has_steps else trial.agent_timeout_sec
        watch_server(trial, attempt.variant)
        if intervention and isinstance(trial.agent, DirectedAgent):
            trial.agent.intervention = intervention
        setup = sidecar.setup | {
            "backend_options": self.spec.backend_options,
            "controls": self.spec.controls.given(),
            "variables": {"--ae": sorted(config.agent.env), "--ve": sorted(config.verifier.env)},
        }
        write_sidecar(folder, replace(sidecar, time_limit_s=trial.agent_timeout_sec, setup=setup))
        try:
            await trial.run()
        finally:
            mask.scrub(folder)
        forget_logger(trial.logger)

    async def close(self) -> None:
        """Each trial stops its own sandbox."""


def forget_logger(logger: logging.Logger) -> None:
    """Harbor makes several loggers for each trial, and Python keeps every logger for ever."""
    known = logger.manager.loggerDict
    # Until the parent is a real logger, its placeholder holds on to the children too.
    logging.getLogger(logger.name.rpartition(".")[0])
    for handler in logger.handlers:
        handler.close()
    for name in [name for name in known if name.startswith(logger.name)]:
        del known[name]


def _not_graded() -> dict[str, ErrorPolicyOverride]:
    """The errors that say nothing about the agent's skill, by name, as Harbor knows errors.

    Left alone, Harbor takes an unknown error for a valid score, and after a model's error that it does know
    it still runs the verifier and writes a reward of 0.
    """
    names = [name for name, p in ERROR_POLICIES.items() if p.should_grade and not p.has_valid_reward]
    names += ["BadGatewayError", "ContentPolicyViolationError", SandboxLostError.__name__, *_names(UserError)]
    return dict.fromkeys(sorted(names), ErrorPolicyOverride(should_grade=False, has_valid_reward=False))


def _names(error: type[Exception]) -> list[str]:
    return [error.__name__, *(name for kind in error.__subclasses__() for name in _names(kind))]
