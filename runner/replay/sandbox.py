"""A task's sandbox, started and graded as Harbor does it, but with the steps in our hands."""

import copy
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Self

from harbor.models.agent.context import AgentContext
from harbor.models.task.config import NetworkMode, NetworkPolicy, VerifierEnvironmentMode
from harbor.models.task.verifier_mode import resolve_task_verifier_mode
from harbor.models.trial.config import TrialConfig
from harbor.models.verifier.result import VerifierResult
from harbor.trial.errors import VerifierTimeoutError
from harbor.trial.single_step import SingleStepTrial
from harbor.verifier.factory import VerifierFactory
from harbor.verifier.verifier import (
    AddTestsDirError,
    DownloadVerifierDirError,
    RewardFileEmptyError,
    RewardFileNotFoundError,
    VerifierOutputParseError,
)

from runner.sandbox.environment import BubblewrapEnvironment
from runner.sandbox.snapshots import OpenCopy, Snapshots
from runner.suites.harbor.suite import forget_logger
from store.readers.files import Files
from store.readers.result import reward_of, rewards_in
from store.readers.verifier import add_verifier
from store.records import Grade, UserError, Verifier

_OFFLINE = NetworkPolicy(network_mode=NetworkMode.NO_NETWORK)
_NO_REWARD = (RewardFileEmptyError, RewardFileNotFoundError, VerifierOutputParseError)
_CUT_OFF = "the verifier ran no test, and had no network that the recorded commands could use; see --network"
_NO_FIREWALL = (
    "this back end has no firewall to keep the recorded commands off the network; "
    "if you trust them, give --network"
)


class TaskSandbox(SingleStepTrial):
    """Its agent is the oracle, which runs only in `solve`."""

    _may_connect = False
    """The recorded commands may use what network the task gives its agent."""
    _agent_policy = _OFFLINE
    _verifier_policy = _OFFLINE

    @classmethod
    @asynccontextmanager
    async def open(cls, config: TrialConfig, network: bool) -> AsyncIterator[Self]:
        sandbox = await cls._made(config, network)
        try:
            sandbox._init_result()
            await sandbox._setup_agent_environment()
            await sandbox.agent_environment.run_healthcheck()
            await sandbox._connect(sandbox._agent_policy if network else _OFFLINE)
            sandbox.agent_environment.default_user = sandbox.task.config.agent.user
            yield sandbox
        finally:
            await sandbox._stop_agent_environment()
            sandbox._forget()

    @classmethod
    async def _made(cls, config: TrialConfig, network: bool) -> Self:
        task, download = await cls._load_task(config)
        make = partial(cls, config, _task=task, _task_download_result=download)
        sandbox = make()
        plan, environment = sandbox._network_plan(), sandbox.agent_environment
        if isinstance(environment, BubblewrapEnvironment):  # It never has a network.
            return sandbox
        if not network and plan.agent_phase != _OFFLINE:
            # Back ends prepare for the policies that the task names.
            sandbox._forget()
            task.config.agent.network_mode, task.config.agent.allowed_hosts = NetworkMode.NO_NETWORK, None
            try:
                sandbox = make()
            except ValueError:  # This one cannot switch, so the verifier goes without too.
                task.config.environment.network_mode = NetworkMode.NO_NETWORK
                task.config.environment.allowed_hosts = None
                try:
                    sandbox = make()
                except ValueError as error:
                    raise UserError(_NO_FIREWALL) from error
        sandbox._may_connect = network
        sandbox._agent_policy, sandbox._verifier_policy = plan.agent_phase, plan.verifier_phase
        return sandbox

    @property
    def grades_apart(self) -> bool:
        """Grading only copies files out of this sandbox, and so leaves no trace in it."""
        return self._separate and not (self._all_collect_hooks() or self.agent_environment.auto_mounting)

    @property
    def has_sidecars(self) -> bool:
        return any(self.task.paths.environment_dir.glob("docker-compose.y*ml"))

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Callable[[], AbstractAsyncContextManager[Self]] | None]:
        environment = self.agent_environment
        async with environment.snapshot() if isinstance(environment, Snapshots) else nullcontext() as opener:
            yield opener and partial(self._copy, opener)

    @asynccontextmanager
    async def _copy(self, open_copy: OpenCopy) -> AsyncIterator[Self]:
        other = copy.copy(self)
        async with open_copy() as other.agent_environment:
            yield other

    async def solve(self, busy: bool) -> None:
        """Run the reference solution. `busy`: recorded commands have left processes running."""
        await self._connect(_OFFLINE if busy and not self._may_connect else self._agent_policy)
        with suppress(RuntimeError):  # Its time limit. The verifier judges what it left.
            await self.agent.run(self.task.instruction, self.agent_environment, AgentContext())

    async def grade(self, step: int, threshold: float, busy: bool) -> Grade:
        _empty(self.paths.verifier_dir)
        reward = problem = None
        try:
            result = await (self._verify_apart() if self._separate else self._verify_here(busy))
            reward = reward_of(rewards_in(result.rewards))
        except VerifierTimeoutError:
            problem = f"the verifier took over {self._verifier_timeout_sec:g} s"
        except (AddTestsDirError, DownloadVerifierDirError):
            problem = "the sandbox was in no state to take the tests"
        except _NO_REWARD:
            pass
        names = (f"verifier/{path.name}" for path in self.paths.verifier_dir.iterdir())
        add_verifier(Files.of(str(self.paths.trial_dir.resolve()), *names), "verifier/", found := Verifier())
        passed = reward is not None and reward >= threshold
        if not (passed or found.tests or self._separate) and self._verifier_was_cut_off:
            reward, problem = None, _CUT_OFF
        if reward is None:
            problem = problem or "the verifier gave no reward"
        return Grade(step, reward, passed, found.tests, problem)

    async def _verify_apart(self) -> VerifierResult:
        if not self.agent_environment.auto_mounting:
            _empty(self.paths.artifacts_dir)
        with self.agent_environment.with_default_user(None):
            await self._collect_artifacts_phased(artifacts_dir=self.paths.artifacts_dir)
        return await self._run_separate_verifier(
            key="trial",
            timeout_sec=self._verifier_timeout_sec,
            artifacts_dir=self.paths.artifacts_dir,
            user=self.task.config.verifier.user,
        )

    async def _verify_here(self, busy: bool) -> VerifierResult:
        # A loop that a recorded command left running would get the verifier's network.
        await self._connect(_OFFLINE if busy and not self._may_connect else self._verifier_policy)
        with self.agent_environment.with_default_user(self.task.config.verifier.user):
            verifier = VerifierFactory.create_verifier_from_config(
                self.config.verifier,
                task=self.task,
                trial_paths=self.paths,
                environment=self.agent_environment,
                override_env=self.config.verifier.env or None,
                logger=self.logger,
            )
            return await self._verify_with_timeout(verifier, self._verifier_timeout_sec)

    async def _connect(self, policy: NetworkPolicy) -> None:
        if self.agent_environment.capabilities.dynamic_network_policy:
            await self.agent_environment.set_network_policy(policy)

    @property
    def _verifier_was_cut_off(self) -> bool:
        return self.agent_environment.network_policy == _OFFLINE != self._verifier_policy

    @property
    def _separate(self) -> bool:
        return resolve_task_verifier_mode(self.task.config) is VerifierEnvironmentMode.SEPARATE

    def _forget(self) -> None:
        self._close_logger_handler()
        forget_logger(self.logger)


def _empty(folder: Path) -> None:
    """The folder itself stays, since it may be mounted."""
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
