"""Harbor's run controls: each under the name of its flag, and where it goes in a trial's config."""

from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from store.records import UserError

type ResourceMode = Literal["auto", "limit", "request", "guarantee", "ignore"]

# The controls that are not at the top of Harbor's config under their own names.
_PLACES = {
    "allow_host_access": "stepgrid.allow_host_access",
    "force_build": "environment.force_build",
    "delete": "environment.delete",
    "cpus": "environment.cpu_enforcement_policy",
    "memory": "environment.memory_enforcement_policy",
    "override_cpus": "environment.override_cpus",
    "override_memory_mb": "environment.override_memory_mb",
    "override_storage_mb": "environment.override_storage_mb",
    "override_gpus": "environment.override_gpus",
    "override_tpu": "environment.override_tpu",
    "mounts": "environment.mounts",
    "extra_docker_compose": "environment.extra_docker_compose",
    "allow_environment_host": "environment.extra_allowed_hosts",
    "allow_agent_host": "agent.extra_allowed_hosts",
    "allow_verifier_host": "verifier.extra_allowed_hosts",
    "agent_include_logs": "agent.include_logs",
    "agent_exclude_logs": "agent.exclude_logs",
    "verifier_include_logs": "verifier.include_logs",
    "verifier_exclude_logs": "verifier.exclude_logs",
    "artifact": "artifacts",
    "extra_instruction": "extra_instructions",
    "extra_instruction_path": "extra_instruction_paths",
}
_FILES = ("extra_docker_compose", "extra_instruction_path")
_NO_EFFECT_ON_RESULTS = {"force_build", "delete", "allow_host_access"}
REACH_OUTSIDE = frozenset({
    "mounts", "extra_docker_compose", "extra_instruction_path", "allow_host_access",
    "allow_environment_host", "allow_agent_host", "allow_verifier_host",
})  # fmt: skip
"""These open the user's files or the network to a sandbox."""


class Controls(BaseModel, extra="forbid", allow_inf_nan=False):
    timeout_multiplier: PositiveFloat = 1.0
    agent_timeout_multiplier: PositiveFloat | None = None
    verifier_timeout_multiplier: PositiveFloat | None = None
    agent_setup_timeout_multiplier: PositiveFloat | None = None
    environment_build_timeout_multiplier: PositiveFloat | None = None
    allow_host_access: bool = False
    """The only one that Harbor does not have."""
    force_build: bool = False
    delete: bool = True
    cpus: ResourceMode = "auto"
    memory: ResourceMode = "auto"
    override_cpus: PositiveFloat | None = None
    override_memory_mb: PositiveInt | None = None
    override_storage_mb: PositiveInt | None = None
    override_gpus: NonNegativeInt | None = None
    override_tpu: str | None = None
    mounts: list[dict[str, Any]] = []
    extra_docker_compose: list[Path] = []
    allow_environment_host: list[str] = []
    allow_agent_host: list[str] = []
    allow_verifier_host: list[str] = []
    agent_include_logs: list[str] = []
    agent_exclude_logs: list[str] = []
    verifier_include_logs: list[str] = []
    verifier_exclude_logs: list[str] = []
    artifact: list[str] = []
    extra_instruction: list[str] = []
    extra_instruction_path: list[Path] = []

    def starting_from(self, folder: Path) -> Self:
        """With its files found from that folder."""
        files = {
            name: [(folder / path.expanduser()).resolve() for path in getattr(self, name)] for name in _FILES
        }
        for path in (path for paths in files.values() for path in paths if not path.is_file()):
            raise UserError(f"{path}: no such file.")
        return self.model_copy(update=files)

    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def essence(self) -> dict[str, Any]:
        """Those that bear on results, by their flags. A file counts by its content."""
        given = self.given() | {
            name: [sha256(path.read_bytes()).hexdigest()[:12] for path in getattr(self, name)]
            for name in _FILES
        }
        return {
            flag_of(name): value
            for name, value in given.items()
            if value != [] and name not in _NO_EFFECT_ON_RESULTS
        }

    def section(self, title: str = "") -> dict[str, Any]:
        """Their fields in one part of Harbor's config: agent, environment, verifier, or the top."""
        fields = {}
        for name, value in self.given().items():
            place, _, field = _PLACES.get(name, name).rpartition(".")
            if place == title:
                fields[field] = value
        if tpu := fields.get("override_tpu"):
            fields["override_tpu"] = dict(zip(("type", "topology"), tpu.split("=", 1), strict=False))
        return fields


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"
