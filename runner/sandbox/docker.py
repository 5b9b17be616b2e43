"""Harbor's Docker back end, made to stop at once, leave nothing behind and say why it failed."""

import asyncio
import copy
import json
import secrets
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, override

from harbor.environments.base import ExecResult, SandboxBuildFailedError
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.environments.docker import COMPOSE_NO_NETWORK_PATH, docker
from harbor.environments.docker.docker_unix import UnixOps
from harbor.models.task.config import NetworkMode, NetworkPolicy, TaskOS
from xxhash import xxh32_hexdigest

from runner import janitor
from runner.sandbox import docker_cleanup
from runner.sandbox.core import SandboxLostError
from runner.sandbox.snapshots import OpenCopy

_CAUSE_LINES = 2
_KILLED = 137


class DockerEnvironment(docker.DockerEnvironment):
    def __init__(self, **how: Any) -> None:
        self._switched_modes = _switchable_modes(how)
        super().__init__(**how)
        # The session names the Compose project. The folder keeps copies of a job apart, and the random end
        # keeps the clean-up after a killed run away from the run that resumes it.
        folder = xxh32_hexdigest(bytes(self.trial_paths.trial_dir.resolve()))
        self._trial_prefix = docker._sanitize_docker_compose_project_name(f"{self.session_id}-{folder}-")
        self.session_id = self._trial_prefix + secrets.token_hex(3)
        self._network = f"{self.session_id}_default"
        self._watched = ExitStack()

    @property
    def _container(self) -> str:
        return f"{self.session_id}-main-1"

    @override
    async def start(self, force_build: bool) -> None:
        if not self._keep_containers:
            self._watched.enter_context(
                janitor.if_killed(sys.executable, "-P", docker_cleanup.__file__, self.session_id)
            )
        # A power cut takes the janitor too.
        for stale in await asyncio.to_thread(docker_cleanup.projects_starting, self._trial_prefix):
            await asyncio.to_thread(docker_cleanup.remove_project, stale)
        await super().start(force_build)

    @override
    async def stop(self, delete: bool) -> None:
        try:
            await super().stop(delete)
        finally:
            if delete and not self._keep_containers:
                # Ctrl-C may have ended Compose's own `down`, or left an `up` running.
                await asyncio.to_thread(docker_cleanup.remove_project, self.session_id)
            self._watched.close()

    @override
    async def exec(self, *args: Any, **how: Any) -> ExecResult:
        """Compose reports a dead container as a failed command, and a separate verifier would score that."""
        done = await super().exec(*args, **how)
        suspect = done.return_code == _KILLED or (done.return_code and "not running" in (done.stdout or ""))
        if suspect and (await super().exec("true", cwd="/")).return_code:
            raise SandboxLostError("The container is not running any more.")
        return done

    @override
    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        if (target := Path(target_dir)) not in (self.trial_paths.agent_dir, self.trial_paths.verifier_dir):
            await super().download_dir(source_dir, target_dir)
            return
        # Of logs only plain files come out, since a link would lead to the host's files. A trajectory that
        # an agent wrote on the host stands.
        with TemporaryDirectory() as scratch:
            await super().download_dir(source_dir, scratch)
            for folder, _, names in Path(scratch).walk():
                for file in (folder / name for name in names):
                    kept = target / file.relative_to(scratch)
                    stands = kept.parent == target and kept.name.startswith("trajectory") and kept.exists()
                    if not (stands or file.is_symlink()) and file.is_file():
                        kept.parent.mkdir(parents=True, exist_ok=True)
                        shutil.move(file, kept)

    @override
    async def _run_docker_compose_command(
        self, command: list[str], check: bool = True, *args: Any, **how: Any
    ) -> ExecResult:
        verb = command[0]
        if verb == "down":  # The container's `sleep` ignores the polite signal, for ten seconds.
            command = [*command, "--timeout", "0"]
        if verb not in ("build", "up"):
            return await super()._run_docker_compose_command(command, check, *args, **how)
        # Harbor's own message opens with a screenful of command line.
        done = await super()._run_docker_compose_command(command, False, *args, **how)
        if check and done.return_code:
            output = (done.stdout or "").strip()
            lines = [line.strip() for line in output.splitlines() if line.strip(" -")]
            doing, error = (
                ("build", SandboxBuildFailedError) if verb == "build" else ("start", SandboxLostError)
            )
            cause = " ".join(lines[-_CAUSE_LINES:])
            raise error(f"Docker failed to {doing} {self.environment_name}: {cause}\n\n{output}")
        return done

    @override
    def _requires_egress_control(self, **policies: Any) -> bool:  # type: ignore[override]
        return not self._switched_modes and super()._requires_egress_control(**policies)

    @property
    @override
    def capabilities(self) -> EnvironmentCapabilities:
        switch = {"disable_internet": True, "dynamic_network_policy": True} if self._switched_modes else {}
        return super().capabilities.model_copy(update=switch)

    @property
    @override
    def _docker_compose_paths(self) -> list[Path]:
        unplugged = self._switched_modes == {NetworkMode.NO_NETWORK}
        return super()._docker_compose_paths + [COMPOSE_NO_NETWORK_PATH] * unplugged

    @override
    async def _apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        if not self._switched_modes:
            return await super()._apply_network_policy(network_policy)
        verb = "connect" if network_policy.network_mode is NetworkMode.PUBLIC else "disconnect"
        await self._engine("network", verb, self._network, self._container)

    async def _engine(self, *words: str) -> str:
        process = await asyncio.create_subprocess_exec(
            *self._engine_cmd(*words), stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE
        )
        output, said = await process.communicate()
        if process.returncode:
            raise SandboxLostError(f"`docker {' '.join(words[:2])}` failed: {said.decode(errors='replace')}")
        return output.decode(errors="replace")

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[OpenCopy | None]:
        """A commit holds no volume and no other container, and a copy would run the entry point again."""
        [facts] = json.loads(await self._engine("inspect", self._container)) if self._switched_modes else [{}]
        if not facts or facts["Mounts"] or facts["Config"].get("Entrypoint") or self._effective_gpus:
            yield None
            return
        # Under this name the project's clean-up finds it, should the runner be killed.
        image = f"{self.session_id}-{secrets.token_hex(4)}-snapshot"
        await self._engine("commit", self._container, image)
        try:
            yield partial(self._copy, image, facts)
        finally:
            await self._engine("rmi", image)

    @asynccontextmanager
    async def _copy(self, image: str, facts: dict[str, Any]) -> AsyncIterator[Self]:
        """Compose takes seconds to start a container, but serves any that bears its project's label."""
        other = copy.copy(self)
        other.session_id = f"{self.session_id}-copy-{secrets.token_hex(4)}"
        # Or files would be copied into the original.
        other._platform = UnixOps(other)  # type: ignore[assignment]
        plugged = NetworkMode.PUBLIC in self._switched_modes
        if plugged:
            other._network_policy = NetworkPolicy(network_mode=NetworkMode.PUBLIC)
        limits, removal = facts["HostConfig"], ("rm", "--force", "--volumes", other._container)
        with janitor.if_killed(*self._engine_cmd(*removal)):
            try:
                await self._engine(
                    *("run", "--detach", "--pull=never", f"--name={other._container}"),
                    f"--label={docker_cleanup.LABEL}={other.session_id}",
                    f"--hostname={facts['Config']['Hostname']}",
                    f"--network={self._network if plugged else 'none'}",
                    *(f"--memory={limits['Memory']}", f"--cpus={limits['NanoCpus'] / 1e9}", image),
                )
                yield other
            finally:
                await asyncio.shield(self._engine(*removal))


def _switchable_modes(how: dict[str, Any]) -> set[NetworkMode]:
    """The modes that the trial can be put in by unplugging its one container. Empty if it needs others.

    Harbor enforces them with a firewall container, which needs a registry and a kernel that not all have.
    """
    first = (how.get("network_policy") or NetworkPolicy(network_mode=NetworkMode.PUBLIC)).network_mode
    modes = {first, *(policy.network_mode for policy in how.get("phase_network_policies") or ())}
    alone = not (how.get("extra_docker_compose") or (how["environment_dir"] / "docker-compose.yaml").exists())
    # A container that starts with no network has none to be plugged into.
    modes.add(NetworkMode.NO_NETWORK)  # For recorded commands, whatever the task allows.
    enough = modes == {first, NetworkMode.NO_NETWORK} and first is not NetworkMode.ALLOWLIST
    return modes if alone and enough and how["task_env_config"].os is TaskOS.LINUX else set()
