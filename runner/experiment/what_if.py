"""One what-if from one step of a stored trial."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from runner.batch.choosing import open_suite
from runner.batch.job import slug
from runner.batch.spec import Settings, Spec
from runner.batch.suite import Attempt
from runner.batch.variants import Variant, make_variant
from runner.cli.options import Format
from runner.cli.output import say
from runner.experiment.branches import Branch, open_branches
from runner.experiment.design import Condition, Operation
from runner.experiment.intervention import Intervention
from runner.experiment.jobs import experiment_job, print_pairs
from runner.experiment.paired import all_of
from runner.experiment.transcript import FAULT, answered, intact
from store.records import Fork, Source, Step, Stop, Trial, UserError

_AGENTS = ("stepgrid", "scripted", "react", "careful", "credulous")


@dataclass(frozen=True, slots=True)
class WhatIf:
    step: int | None
    """The last step that is kept. None is the trial's last."""
    operation: Operation | None = None
    message: str | None = None
    settings: Settings = field(default_factory=dict)
    """Those that differ in the treated branch, such as its model or a limit."""
    server: Settings = field(default_factory=dict)
    """Where the trial's own model is served now."""

    @property
    def speaks(self) -> bool:
        return bool(self.message) or self.operation not in (None, Operation.RERUN)

    @property
    def name(self) -> str:
        changes = [f"{key}={value}" for key, value in self.settings.items() if key not in _OF_THE_SERVER]
        return (
            "+".join(filter(None, [self.operation, self.message and "message", *changes])) or Operation.RERUN
        )


_OF_THE_SERVER = ("base_url", "api_key_name")


async def fork_trial(trial: Trial, what_if: WhatIf, spec: Spec, db: Path, format: Format) -> bool:
    """True where all `spec.attempts` pairs were made. `spec.tasks` may say where the task is."""
    _check_source(trial, spec)
    prefix, problems = shared_prefix(trial, what_if), list[str]()
    spec = _as_recorded(trial, spec)
    suite = await open_suite(spec, problems)
    task = next((task for task in suite.tasks if task.checksum == trial.task_checksum), None)
    if not task:
        raise UserError(f"{spec.tasks[0]} has changed since {trial.name} ran. Give that version with --task.")
    variants = [suite.check(variant) for variant in _variants(trial, what_if)]
    own = {"trial": trial.key, "step": prefix[-1].number, "change": what_if.name, "message": what_if.message}
    title = f"fork-{slug(trial.name, 32)}-step-{prefix[-1].number}"
    job = experiment_job(spec, suite, [task], variants, title, own, {})
    faulted = next((step for step in prefix if FAULT in step.notes), None)
    async with open_branches(spec, suite, variants, job, db, problems) as branches:

        def branch(variant: Variant, number: int, intervention: Intervention, fork: Fork | None) -> Branch:
            script = Path(trial.setup["script"]) if variant.agent == "scripted" else None
            attempt = Attempt(task, branches.variants[variant.name].seeded(0, number), number, script=script)
            folder = job.trial(task.name, "treated" if fork else "untouched", number, str(number))
            return Branch(folder, attempt, intervention, trial, fork)

        async def pair(number: int) -> bool:
            if not (
                baseline := await branches.obtain(branch(variants[0], number, Intervention(prefix), None))
            ):
                return False
            fork = Fork(
                experiment=job.path.name,
                baseline=str(baseline.harbor_id),
                condition=faulted.notes[FAULT]["condition"] if faulted else Condition.CLEAN.value,
                delay=0,
                operation=str(what_if.name),
                fork_step=prefix[-1].number,
                fault_step=faulted.number if faulted else None,
            )
            treatment = Intervention(prefix, operation=what_if.operation, message=what_if.message)
            return await branches.obtain(branch(variants[1], number, treatment, fork)) is not None

        say(f"{job.path}: {what_if.name} after step {prefix[-1].number}, beside an untouched continuation")
        branches.progress.total = 2 * spec.attempts
        with branches.progress.shown():
            made = sum(await all_of(pair(number) for number in range(1, spec.attempts + 1)))
    if not made:
        raise UserError(f"No pair was made: {branches.last_cause or 'no branch has a verdict'}")
    print_pairs(db, job, format)
    if made < spec.attempts:
        say(
            f"Missing: {spec.attempts - made} pairs ({branches.last_cause}). The same command runs them again."
        )
    return made == spec.attempts


def shared_prefix(trial: Trial, what_if: WhatIf) -> Sequence[Step]:
    steps = trial.steps
    number = len(steps) if what_if.step is None else what_if.step
    if not 1 <= number <= len(steps):
        raise UserError(f"{trial.name} has steps 1 to {len(steps)}, and no step {number}.")
    opening = next(step.number for step in steps if step.source is Source.USER)
    prefix, last = steps[: max(number, opening)], steps[number - 1]
    unfinished = last.stop not in (None, Stop.FINISHED) or any(call.output is None for call in last.calls)
    if unfinished or (answered(prefix) and not what_if.speaks):
        say(f"The reply of step {number} ended the run, so both branches ask for it again.")
        return prefix[:-1]
    if last is steps[-1] and last.calls and trial.stop is Stop.FINISHED:
        raise UserError(
            f"The game was won at step {number}, so nothing can follow. Choose an earlier --step."
        )
    return prefix


def _check_source(trial: Trial, spec: Spec) -> None:
    if trial.setup.get("agent") not in _AGENTS or "task_path" not in trial.setup:
        raise UserError(
            f"{trial.name} cannot be forked: only runs of stepgrid's own agents ({', '.join(_AGENTS)}) "
            "record enough to go on from a step."
        )
    if trial.running or not any(step.source is Source.USER for step in trial.steps):
        raise UserError(
            f"{trial.name} {'is still running' if trial.running else 'has no steps to go on from'}."
        )
    if any(step.segment for step in trial.steps):
        raise UserError(f"{trial.name} ran in several stages, which cannot be restored.")
    if not intact(trial):
        raise UserError(f"The steps of {trial.name} do not match the hash that was saved with them.")
    with suppress(OSError, ValueError, KeyError):
        variables = json.loads(Path(trial.path, "config.json").read_bytes())["agent"]["env"]
        if absent := sorted(variables.keys() - spec.agent_env.keys()):
            raise UserError(f"{trial.name} ran with the variable {absent[0]}. Give it again with --ae.")


def _as_recorded(trial: Trial, spec: Spec) -> Spec:
    path = spec.tasks[0] if spec.tasks else trial.setup["task_path"]
    if not Path(path).expanduser().exists():
        raise UserError(f"The task of {trial.name} is not at {path}. Say where it is with --task.")
    backend, options = spec.backend, {}
    if "put_command" not in trial.setup and backend in (None, trial.backend):
        if ":" in str(trial.backend) and not backend:
            raise UserError(f"{trial.name} ran on the back end {trial.backend}. To load it, name it with -e.")
        backend, options = trial.backend, trial.setup.get("backend_options", {})
    return spec.model_copy(update={"tasks": [path], "backend": backend, "backend_options": options})


def _variants(trial: Trial, what_if: WhatIf) -> tuple[Variant, Variant]:
    """The untouched one and the treated one."""
    recorded, changes = Variant.of_setup(trial.variant or "recorded", trial.setup), what_if.settings
    settings: Settings = {"agent": recorded.agent, "time_limit": recorded.time_limit_s} | recorded.options
    if endpoint := recorded.endpoint:
        sampling = asdict(endpoint.sampling)
        settings |= {"request": sampling.pop("extra"), **sampling, "model": endpoint.model}
        settings |= {"base_url": endpoint.base_url, "api_key_name": endpoint.key_variable}
        settings |= {"context_window": endpoint.context_window, "retries": endpoint.retries} | what_if.server
        # A trial can come from anyone, and must not choose where one of the user's keys is sent.
        trusted = (what_if.server.get("base_url"), os.environ.get("OPENAI_BASE_URL"))
        local = urlsplit(endpoint.base_url).hostname in ("127.0.0.1", "localhost", "::1")
        if settings["base_url"] not in trusted and not local:
            raise UserError(
                f"{trial.name} used the server {endpoint.base_url}. To use it, name it with --base-url."
            )
        if os.environ.get(settings["api_key_name"]) and settings["api_key_name"] not in (
            "OPENAI_API_KEY",
            what_if.server.get("api_key_name"),
        ):
            raise UserError(
                f"{trial.name} used the key in {endpoint.key_variable}. To send it, name it with --api-key-name."
            )
    elif recorded.agent == "scripted" and "model" in changes:
        changes = {"agent": "stepgrid"} | what_if.server | changes
    elif needless := changes.keys() - {"time_limit", *recorded.options}:
        raise UserError(f"The agent {recorded.agent} has no model, and no setting {min(needless)}.")
    if "model" in changes:
        changes = {"context_window": None} | changes
    return make_variant(recorded.name, settings), make_variant(
        f"{recorded.name}+{what_if.name}", settings | changes
    )
