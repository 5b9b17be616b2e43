"""How a stored trial was run, so that a fork can be run the same way.

A trial can come from anyone. So it alone never chooses a remote server, a key or code to load.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from runner.agent import providers
from runner.agent.endpoint import Endpoint
from runner.experiment.design import DIRECTED_AGENTS
from runner.experiment.transcript import intact, staged
from runner.planning.controls import REACH_OUTSIDE, Controls, flag_of
from runner.planning.spec import Settings, Spec, validated
from runner.planning.variants import SETTINGS, Variant
from store.records import Source, Trial, UserError


def is_ours(trial: Trial) -> bool:
    return trial.setup.get("agent") in DIRECTED_AGENTS and "task_path" in trial.setup


def check_forkable(trial: Trial, spec: Spec) -> None:
    if trial.running:
        raise UserError(f"{trial.name} is still running. Fork it when it has ended.")
    if not any(step.source is Source.USER or step.calls for step in trial.steps):
        raise UserError(f"{trial.name} has no steps to go on from.")
    if not is_ours(trial):
        return
    if staged(trial.steps):
        raise UserError(f"{trial.name} ran in several stages, which cannot be restored.")
    if not intact(trial):
        raise UserError(f"The steps of {trial.name} do not match the hash that was saved with them.")
    named = trial.setup.get("variables") or {}
    with suppress(OSError, ValueError, KeyError, TypeError):
        named = {"--ae": json.loads(Path(trial.path, "config.json").read_bytes())["agent"]["env"]} | named
    for flag, given in ("--ae", spec.agent_env), ("--ve", spec.verifier_env):
        if absent := sorted(set(named.get(flag, ())) - given.keys()):
            raise UserError(f"{trial.name} ran with the variable {absent[0]}. Give it again with {flag}.")


def recorded_spec(trial: Trial, spec: Spec) -> Spec:
    """The user's options, with the trial's task, back end and controls where they name none."""
    if not (spec.tasks or "task_path" in trial.setup):
        raise UserError(f"{trial.name} does not record where its task is. Say it with --task.")
    path = spec.tasks[0] if spec.tasks else str(trial.setup["task_path"])
    if not Path(path).expanduser().exists():
        raise UserError(f"The task of {trial.name} is not at {path}. Say where it is with --task.")
    backend = spec.backend
    if "backend_options" in trial.setup and backend in (None, trial.backend):
        if ":" in str(trial.backend) and not backend:
            raise UserError(f"{trial.name} ran on the back end {trial.backend}. To load it, name it with -e.")
        # Such an option can name a server, or a folder of the user's to mount.
        for name in sorted(set(trial.setup["backend_options"] or ()) - spec.backend_options.keys()):
            raise UserError(f"{trial.name} ran with the back end option {name}. Give it again with --ek.")
        backend = trial.backend
    recorded, given = dict(trial.setup.get("controls") or {}), spec.controls.given()
    for name in sorted(REACH_OUTSIDE & recorded.keys() - given.keys()):
        raise UserError(f"{trial.name} ran with {flag_of(name)}. Give it again.")
    controls = validated(Controls, recorded | given, f"The record of {trial.name}")
    return spec.model_copy(update={"tasks": [path], "backend": backend, "controls": controls})


def recorded_settings(trial: Trial, server: Settings) -> Settings:
    """The settings of the trial's variant. `server` holds the address and key that the user named."""
    try:
        variant = Variant.of_setup("", trial.setup)
        settings: Settings = {name: value for name, value in variant.options.items() if name not in SETTINGS}
        settings |= {"agent": variant.agent, "time_limit": variant.time_limit_s}
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError(f"The record of how {trial.name} was run is damaged ({error!r}).") from None
    if not (endpoint := variant.endpoint):
        return settings
    sampling = asdict(endpoint.sampling)
    settings |= {"request": sampling.pop("extra"), **sampling, "context_window": endpoint.context_window}
    settings |= {"model": variant.model, "retries": endpoint.retries, "price": endpoint.price}
    return settings | _way_to(endpoint, trial.name, server) | server


def _way_to(endpoint: Endpoint, trial: str, server: Settings) -> Settings:
    """The recorded address and key, where the user's own set-up or options vouch for them."""
    url, key, provider = endpoint.base_url, endpoint.key_variable, endpoint.provider
    usual = providers.key_variable(provider) if provider else "OPENAI_API_KEY"
    if key not in (None, usual) and os.environ.get(str(key)) and "api_key_name" not in server:
        raise UserError(f"{trial} used the key in {key}. To send it, name it with --api-key-name.")
    if "base_url" in server:
        return {"api_key_name": key}
    if provider and url in ("", providers.moved_to(provider)):
        return {"model": endpoint.name, "api_key_name": key}
    # A provider's key is not for whatever listens on a port that a stranger chose.
    keyed = provider not in (None, providers.OPENAI) and endpoint.key()
    if keyed or not (endpoint.on_loopback or url == os.environ.get("OPENAI_BASE_URL")):
        raise UserError(f"{trial} used the server {url}. To use it, name it with --base-url.")
    return {"base_url": url, "api_key_name": key or usual}
