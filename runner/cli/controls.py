"""How each command that runs trials sets up its sandboxes. Nearly all are options of `harbor run`."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from runner.cli.batch_options import given, pairs, value_of

_MODES = "How the limit is applied: auto, limit, request, guarantee or ignore."
_MANY = list[str]

# The flags, the type of their value, its name in the help, and the help.
_OPTIONS: list[tuple[str, Any, str | None, str]] = [
    ("--ae --agent-env", _MANY, "NAME=VALUE", "A variable for the agent's commands."),
    ("--ve --verifier-env", _MANY, "NAME=VALUE", "A variable for the verifier."),
    ("--allow-host-access", bool, None, "Let a task's Compose file use your folders or privileges."),
    ("--timeout-multiplier", float, "X", "Multiplies every time limit of a task."),
    ("--agent-timeout-multiplier", float, "X", "In its place, for the agent."),
    ("--verifier-timeout-multiplier", float, "X", "In its place, for the verifier."),
    ("--agent-setup-timeout-multiplier", float, "X", "In its place, for installing the agent."),
    ("--environment-build-timeout-multiplier", float, "X", "In its place, for building the sandbox."),
    ("--force-build/--no-force-build", bool, None, "Build the Dockerfile even if the task names an image."),
    ("--delete/--no-delete", bool, None, "Remove each sandbox after its trial. Default: on."),
    ("--override-cpus", float, "X", "In place of each task's own."),
    ("--override-memory-mb", int, "N", "In place of each task's own."),
    ("--override-storage-mb", int, "N", "In place of each task's own."),
    ("--override-gpus", int, "N", "In place of each task's own."),
    ("--override-tpu", str, "TYPE=TOPOLOGY", "In place of each task's own, such as v6e=2x4."),
    ("--cpus", str, "MODE", _MODES),
    ("--memory", str, "MODE", _MODES),
    ("--allow-agent-host", _MANY, "HOST", "One more host that the agent may reach."),
    ("--allow-verifier-host", _MANY, "HOST", "One more host that the verifier may reach."),
    ("--allow-environment-host", _MANY, "HOST", "One more host that the sandbox may reach from its start."),
    ("--mounts", str, "JSON", "A list of volumes, as Compose writes them."),
    ("--extra-docker-compose", _MANY, "FILE", "One more Compose file for each task."),
    ("--extra-instruction", _MANY, "TEXT", "Added to each task's instruction."),
    ("--extra-instruction-path", _MANY, "FILE", "The same, from a file."),
    ("--artifact", _MANY, "PATH", "Copy this out of each sandbox."),
    ("--agent-include-logs", _MANY, "GLOB", "Keep only such logs of the agent."),
    ("--agent-exclude-logs", _MANY, "GLOB", "Drop such logs of the agent."),
    ("--verifier-include-logs", _MANY, "GLOB", "Keep only such logs of the verifier."),
    ("--verifier-exclude-logs", _MANY, "GLOB", "Drop such logs of the verifier."),
]


def with_controls(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them in `harbor_flags` as fields of its spec."""
    added = [_parameter(*option) for option in _OPTIONS]

    @wraps(command)
    def run(**options: Any) -> None:
        controls = given(**{parameter.name: options.pop(parameter.name, None) for parameter in added})
        if "mounts" in controls:
            controls["mounts"] = value_of(controls["mounts"])
        flags = given(
            agent_env=pairs(controls.pop("agent_env", None), "--ae"),
            verifier_env=pairs(controls.pop("verifier_env", None), "--ve"),
            controls=controls,
        )
        command(**options, harbor_flags=flags)

    signature = inspect.signature(command)
    parameters = [*(p for p in signature.parameters.values() if p.name != "harbor_flags"), *added]
    # Typer reads a command's options from these two.
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(flags: str, kind: Any, metavar: str | None, help: str) -> inspect.Parameter:
    name = flags.split()[-1].partition("/")[0].removeprefix("--").replace("-", "_")
    annotation = Annotated[kind | None, Option(*flags.split(), metavar=metavar, help=help)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
