"""The bubblewrap sandbox as a Harbor environment."""

import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Self, override

from harbor.environments.base import BaseEnvironment, ExecResult, SandboxBuildFailedError
from harbor.environments.capabilities import EnvironmentCapabilities, EnvironmentResourceCapabilities
from harbor.environments.options import EnvironmentOptions

from runner.sandbox import snapshots, transfer
from runner.sandbox.build import build, read_recipe
from runner.sandbox.core import STORAGE_MB, Sandbox, SandboxError, SandboxLostError
from runner.sandbox.dockerfile import Recipe, UnsupportedError, check_user

# Harbor's verifier always opens with this command, and gives an environment no other sign.
_VERIFICATION_BEGINS = "rm -f -- /logs/verifier/reward.txt /logs/verifier/reward.json"
# What an agent leaves running may be its answer (a server), so it dies only if it reached for the reward.
_CLEAR_FOR_VERIFIER = """
if [ -L /logs ] || [ -L /logs/verifier ] || compgen -G '/logs/verifier/reward.*' >/dev/null; then
    kill -KILL -1 2>/dev/null || true
fi
[ ! -L /logs ] || rm /logs
for path in /logs/verifier "$@"; do
    [ -L "$path" ] || chmod -R u+rwX "$path" 2>/dev/null || true
    rm -rf "$path"
done
mkdir -p /logs/verifier
"""


class BubblewrapEnvironment(BaseEnvironment):
    """No host folder is mounted: logs are copied out, so nothing inside can write to the trial folder."""

    options_model = EnvironmentOptions
    _started: Sandbox | None = None
    _recipe = Recipe()
    _built_with_tests = False

    @staticmethod
    @override
    def type() -> str:
        return "bubblewrap"

    @property
    @override
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=True)

    @classmethod
    @override
    def resource_capabilities(cls) -> EnvironmentResourceCapabilities:
        return EnvironmentResourceCapabilities(fractional_cpus=True, memory_limit=True)

    @override
    def _validate_definition(self) -> None:
        """Left to `start`, where a refusal is recorded as this trial's error and costs no other."""

    @property
    def _sandbox(self) -> Sandbox:
        if self._started is None:
            raise SandboxLostError("The sandbox is not running.")
        return self._started

    @override
    async def start(self, force_build: bool) -> None:
        config, memory_mb = self.task_env_config, self._effective_memory_mb
        try:
            if self._host_mounts:
                raise UnsupportedError("it mounts folders of the host")
            self._recipe = read_recipe(self.environment_dir)
            self._started = await self._empty_sandbox()
            await build(self._sandbox, self._recipe, self.environment_dir)
            folders = ["/logs/agent", "/logs/artifacts", "/logs/verifier", config.workdir or "/"]
            made = await self._sandbox.script('mkdir -p -- "$@"; [ ! -e /tests ] || echo tests', *folders)
            self._built_with_tests = bool(made.output)
            if memory_mb:  # As on Docker, the build is not held to it.
                self._sandbox.limit_memory(memory_mb)
        except (UnsupportedError, SandboxError) as error:
            raise self._refusal(str(error)) from None

    async def _empty_sandbox(self) -> Sandbox:
        hidden = [self.environment_dir.parent, self.trial_paths.trial_dir.parent]
        storage_mb = self.task_env_config.storage_mb or STORAGE_MB
        return await Sandbox.start(storage_mb, hidden, self._effective_memory_mb)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[snapshots.OpenCopy | None]:
        archive = await snapshots.pack(self._sandbox)
        yield partial(self._copy, archive) if archive else None

    @asynccontextmanager
    async def _copy(self, archive: bytes) -> AsyncIterator[Self]:
        other = copy.copy(self)
        other._started = await self._empty_sandbox()
        try:
            await snapshots.unpack(other._sandbox, archive)
            if memory_mb := self._effective_memory_mb:
                other._sandbox.limit_memory(memory_mb)
            yield other
        finally:
            await other.stop(delete=True)

    @override
    async def stop(self, delete: bool) -> None:
        sandbox, self._started = self._started, None
        if sandbox:
            await sandbox.stop()

    @override
    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        try:
            check_user(self._resolve_user(user))
        except UnsupportedError as error:
            raise self._refusal(str(error)) from None
        if command == _VERIFICATION_BEGINS:
            await self._sandbox.script(_CLEAR_FOR_VERIFIER, *([] if self._built_with_tests else ["/tests"]))
            return ExecResult(return_code=0)
        done = await self._sandbox.run(
            ["/bin/bash", "-c", command],
            cwd=cwd or self.task_env_config.workdir or self._recipe.workdir,
            env=self._recipe.env | (self._merge_env(env) or {}),
            timeout=timeout_sec or None,
        )
        if done.output and (callback := self._output_callback()):
            await callback(done.text, "stdout")
        return ExecResult(stdout=done.text or None, return_code=done.code)

    @override
    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        source, target = Path(source_path), Path(target_path)
        if target_path.endswith("/"):
            target /= source.name
        await transfer.upload(self._sandbox, [(source.resolve(), target.name)], str(target.parent))

    @override
    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await transfer.upload(self._sandbox, transfer.contents(Path(source_dir)), target_dir)

    @override
    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        await transfer.download_file(self._sandbox, source_path, Path(target_path))

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        await transfer.download_folder(self._sandbox, source_dir, Path(target_dir), self._may_write)

    def _may_write(self, path: Path) -> bool:
        """With no network, every agent runs on the host and writes its own record. That record stands."""
        logs = self.trial_paths.agent_dir
        if logs not in path.parents:
            return True
        top = path.relative_to(logs).parts[0]
        return not (top.startswith("trajectory") or any(part.is_file() for part in (path, *path.parents)))

    def _refusal(self, cause: str) -> SandboxBuildFailedError:
        return SandboxBuildFailedError(
            f"bubblewrap cannot run {self.environment_name}: {cause.rstrip('.')}. "
            "Use a container back end (-e docker)."
        )
