"""The options from which batch, paired, fork and replay choose. Most are also options of `harbor run`."""

import inspect
import shlex
from collections.abc import Callable, Mapping
from copy import copy
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from runner.cli.option_values import given, pairs, price_of, value_of, values
from runner.cli.options import ApiKeyName, BaseUrl, Price, keyword, take_parameters
from store.records import UserError

MODEL_HELP = "PROVIDER/MODEL, such as openai/gpt-5, or as the server at --base-url names it."
OF_A_RUN = (
    "api_key_name temperature top_p max_tokens seed thinking request context_window retries max_cost price "
    "serve serve_args max_rounds time_limit agent_options allow_env backend backend_options"
)

_MODES = "How the limit is applied: auto, limit, request, guarantee or ignore."
_MANY = list[str]


def _option(flags: str, kind: Any, metavar: str | None, help: str, **limits: Any) -> Any:
    return Annotated[kind | None, Option(*flags.split(), metavar=metavar, help=help, **limits)]


# By their names in a spec.
_OF_THE_JOB = {
    "attempts": _option("-k --n-attempts", int, "N", "For each task and variant. Default: 1.", min=1),
    "datasets": _option("-d --dataset", _MANY, "NAME[@VERSION]", "A Harbor dataset, to download."),
    "registry": _option(
        "--registry --registry-path --registry-url", str, "FILE|URL", "In place of Harbor's list of datasets."
    ),
    "failed_in": _option("", str, "JOB", "Only the tasks that failed or errored in this job."),
    "shard": _option("", str, "I/N", "Run part I of N."),
    "scripts": _option("", Path, "DIR", "For -a scripted. Default: scripts, beside the tasks' folder."),
    "oracle": _option(
        "--oracle/--no-oracle",
        bool,
        None,
        "Check each task version with its reference solution first. Default: on.",
    ),
    "skip_broken": _option("--skip-broken", bool, None, "Leave out the tasks that fail that check."),
    "include": _option("-i --include-task-name", _MANY, "GLOB", "Only the tasks with such names."),
    "exclude": _option("-x --exclude-task-name", _MANY, "GLOB", "Leave such tasks out."),
    "n_tasks": _option("-l --n-tasks", int, "N", "Only the first N tasks, by name.", min=1),
    "concurrency": _option("-n --n-concurrent", int, "N", "Trials at once. Default: 4.", min=1),
    "job_name": _option("", str, "NAME", "Default: a name that follows from the configuration."),
    "jobs_dir": _option("-o --jobs-dir", Path, "DIR", "Where jobs go. Default: jobs."),
    "backend": _option(
        "-e --env", str, "NAME", "bubblewrap, or a back end of Harbor's. Default: docker if it answers."
    ),
    "backend_options": _option("--ek --environment-kwarg", _MANY, "KEY=VALUE", "An option of the back end."),
    "allow_env": _option("", _MANY, "NAME", "Let tasks that ask for this variable of yours read it."),
    "max_cost": _option("", float, "DOLLARS", "Stop when the job has spent this much on models."),
    "serve": _option("--serve", bool, None, "Start `vllm serve` for each model, and stop it afterwards."),
    "serve_args": _option("", str, "TEXT", "More arguments for `vllm serve`."),
}
_SETTINGS = {
    "base_url": BaseUrl,
    "api_key_name": ApiKeyName,
    "temperature": _option("", float, "X", "Default: 0.7, or the provider's own; 0 in ALFWorld."),
    "top_p": _option("", float, "X", "Default: 1, or the provider's own."),
    "max_tokens": _option("", int, "N", "The longest reply. Default: 8192, or up to 32768 at a provider."),
    "seed": _option("", int, "N", "The first attempt's seed. Default: one for each job."),
    "thinking": _option("--thinking/--no-thinking", bool, None, "Default: as the model's template has it."),
    "request": _option("--request", _MANY, "KEY=VALUE", "One more field of each request, such as top_k=20."),
    "context_window": _option("", int, "N", "In tokens. Default: what the server or LiteLLM says."),
    "retries": _option("", int, "N", "Of a request that the server failed. Default: 8."),
    "max_rounds": _option("", int, "N", "The most replies in one trial."),
    "time_limit": _option("", float, "SECONDS", "For the agent, in place of each task's own."),
    "price": Price,
    "agent_options": _option("--ak --agent-kwarg", _MANY, "KEY=VALUE", "An option of the agent."),
}
# How sandboxes are set up. Each is named after its last flag.
_CONTROLS: list[tuple[str, Any, str | None, str]] = [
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


_CONTROL_OPTIONS = {
    row[0].split()[-1].partition("/")[0].removeprefix("--").replace("-", "_"): _option(*row)
    for row in _CONTROLS
}


def with_run_options(
    helps: Mapping[str, str] = {}, *, all_controls: bool = True, **after: str
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the named options, each group after one of the command's parameters, and then every control.

    The command gets them all in `flags`, as the fields of a spec. `helps` explains some in its own words.
    """
    shared = _OF_THE_JOB | _SETTINGS | _CONTROL_OPTIONS
    for name, text in helps.items():
        kind, option = map(copy, get_args(shared[name]))
        option.help = text
        shared[name] = Annotated[kind, option]
    after["flags"] = " ".join(_CONTROL_OPTIONS) if all_controls else ""
    named = " ".join(after.values()).split()

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**options: Any) -> None:
            fields = given(**{name: options.pop(name) for name in named})
            command(**options, flags=_spec_fields(fields))

        parameters = []
        for name, own in inspect.signature(command).parameters.items():
            parameters += [own, *(keyword(new, shared[new]) for new in after.get(name, "").split())]
        return take_parameters(run, [parameter for parameter in parameters if parameter.name != "flags"])

    return decorate


def _spec_fields(fields: dict[str, Any]) -> dict[str, Any]:
    controls = {name: fields.pop(name) for name in _CONTROL_OPTIONS if name in fields}
    # In the command's own order, which a fork's name follows.
    settings = {name: fields.pop(name) for name in list(fields) if name in _SETTINGS}
    settings |= {"request": values(settings.get("request"), "--request")}
    settings |= {"price": price_of(settings.get("price"))}
    own = values(settings.pop("agent_options", None), "--ak")
    try:
        fields["serve_args"] = shlex.split(fields.get("serve_args", ""))
    except ValueError as error:
        raise UserError(f"--serve-args: {error}.") from None
    fields["backend_options"] = values(fields.get("backend_options"), "--ek")
    for name, flag in ("agent_env", "--ae"), ("verifier_env", "--ve"):
        fields[name] = pairs(controls.pop(name, None), flag)
    if "mounts" in controls:
        controls["mounts"] = value_of(controls["mounts"])
    return given(**fields, settings=given(**settings) | own, controls=controls)
