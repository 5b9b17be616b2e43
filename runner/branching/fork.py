"""One what-if from one step of a stored trial."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from runner.agent import providers
from runner.agent.conversation import turns
from runner.batch.ending import TrialResult
from runner.batch.progress import Display
from runner.batch.task_selection import choose_tasks, keep_out_of_tasks, open_suite
from runner.branching.adopting import adopted
from runner.branching.branches import BranchPlan, open_branches
from runner.branching.source import check_forkable, is_ours, recorded_settings, recorded_spec
from runner.concurrency import all_of
from runner.experiment.design import Condition, Operation
from runner.experiment.intervention import Intervention, RestoreError
from runner.experiment.transcript import FAULT, OPERATION, answered
from runner.importing.settings import load_settings
from runner.model_table import provider_listing
from runner.planning.configuration import experiment_job
from runner.planning.job import JobFolder, slug
from runner.planning.spec import Settings, Spec
from runner.planning.suite import Task, TrialPlan
from runner.planning.variants import Variant, make_variant
from runner.playback.script import ADOPTED, script_of
from store.records import Fork, Source, Step, Stop, Trial, UserError
from store.text import one_line

_log = logging.getLogger(__name__)

_OF_THE_SERVER = ("base_url", "api_key_name")
_MORE_ROUNDS = 50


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
    base_model: str | None = None
    """For another agent's trial, the model of the untouched branch."""
    network: bool = False

    @property
    def speaks(self) -> bool:
        return bool(self.message) or self.operation not in (None, Operation.RERUN)

    @property
    def name(self) -> str:
        changes = [f"{key}={value}" for key, value in self.settings.items() if key not in _OF_THE_SERVER]
        return (
            "+".join(filter(None, [self.operation, self.message and "message", *changes])) or Operation.RERUN
        )


async def fork_trial(
    trial: Trial, what_if: WhatIf, spec: Spec, db: Path, show: Display = nullcontext
) -> tuple[JobFolder, int]:
    """The job, and how many of its pairs were made. `spec.tasks` may say where the task is."""
    check_forkable(trial, spec)
    spec, problems = recorded_spec(trial, spec), list[str]()
    suite = await open_suite(spec, problems)
    [task] = await choose_tasks([_task_of(trial, suite.tasks, spec)], spec, None, problems)
    keep_out_of_tasks([task], spec, db)
    if is_ours(trial):
        if what_if.base_model:
            raise UserError("--base-model is for another agent's trial. This one records its own model.")
        start = Intervention(shared_prefix(trial, what_if), network=what_if.network)
        settings = recorded_settings(trial, what_if.server)
    else:
        start = _adopt(trial, task, what_if, db)
        settings, what_if = _taking_over(trial, what_if, turns(start.prefix))
    prefix = start.prefix
    variants = [suite.check(variant) for variant in _variants(trial, settings, what_if)]
    if cause := await suite.refusal(TrialPlan(task, variants[1])):
        raise UserError(f"{trial.name} cannot be forked, as {cause}.")
    if turns(prefix) >= (most := variants[1].options["max_rounds"]):
        raise UserError(
            f"All {most} rounds are used by then. Raise --max-rounds, or choose an earlier --step."
        )
    own = {"trial": trial.key, "step": prefix[-1].number, "change": what_if.name, "message": what_if.message}
    own |= {"network": True} if what_if.network else {}
    after = prefix[-1].notes.get(ADOPTED, {}).get("step", 0) if start.adopted else prefix[-1].number
    title = f"fork-{slug(trial.name, 32)}-step-{after}"
    job = experiment_job(spec, suite, [task], variants, title, own, {})
    faulted = next((step for step in prefix if FAULT in step.notes), None)
    async with open_branches(spec, suite, variants, job, db, problems) as branches:

        def branch(
            variant: Variant, number: int, intervention: Intervention, fork: Fork | None
        ) -> BranchPlan:
            script = Path(trial.setup["script"]) if variant.agent == "scripted" else None
            attempt = TrialPlan(
                task, branches.variants[variant.name].seeded(0, number), number, script=script
            )
            folder = job.trial(task.name, "treated" if fork else "untouched", number, str(number))
            return BranchPlan(folder, attempt, intervention, trial, fork)

        async def pair(number: int) -> bool:
            baseline = await branches.obtain(branch(variants[0], number, start, None))
            if not baseline:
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
            treatment = replace(start, operation=what_if.operation, message=what_if.message)
            return await branches.obtain(branch(variants[1], number, treatment, fork)) is not None

        _log.info(f"{job.path}: {what_if.name} after step {after}, beside an untouched continuation")
        for note in _left_behind(trial, prefix):
            _log.info(f"note: {note}")
        branches.progress.total = 2 * spec.attempts
        with show(branches.progress):
            made = sum(await all_of(pair(number) for number in range(1, spec.attempts + 1)))
    if not made:
        raise UserError(f"No pair was made: {_cause(branches.last_failure)}")
    return job, made


def _task_of(trial: Trial, tasks: Sequence[Task], spec: Spec) -> Task:
    if same := [task for task in tasks if task.checksum == trial.task_checksum]:
        return same[0]
    if is_ours(trial):
        raise UserError(f"{spec.tasks[0]} has changed since {trial.name} ran. Give that version with --task.")
    name = (trial.task or "").rpartition("/")[2]
    if not (named := [task for task in tasks if task.name.rpartition("/")[2] == name]):
        raise UserError(f"{spec.tasks[0]} has no task named {one_line(name)}.")
    if trial.task_checksum:
        _log.info(f"note: {trial.name} ran on another version of this task: its checksum differs.")
    return named[0]


def _adopt(trial: Trial, task: Task, what_if: WhatIf, db: Path) -> Intervention:
    if not (instruction := task.path / "instruction.md").is_file():
        raise UserError(f"{task.name} is no Harbor task of one stage, so {trial.name} cannot be restored.")
    prefix = adopted(trial, what_if.step, instruction.read_text(errors="replace"))
    if answered(prefix) and not what_if.speaks:
        _log.info("That step's reply made no call, so both branches ask for it again.")
        prefix.pop()
    script, last = script_of(trial, load_settings(db)), prefix[-1].notes[ADOPTED]["step"]
    script.steps = [step for step in script.steps if step.number <= last]
    script.skipped = [note for note in script.skipped if note.step <= last]
    return Intervention(prefix, adopted=script, network=what_if.network)


def _taking_over(trial: Trial, what_if: WhatIf, used_rounds: int) -> tuple[Settings, WhatIf]:
    """Our agent's settings in both branches, and what is left to differ. A lone -m serves both."""
    changes = dict(what_if.settings)
    settings = {"agent": "stepgrid", "model": what_if.base_model or trial.model} | what_if.server
    if not what_if.base_model:
        settings |= {name: changes.pop(name) for name in ("model", "base_url") if name in changes}
    if not settings["model"]:
        raise UserError(f"{trial.name} does not name its model. Give one with -m.")
    return settings | {"max_rounds": used_rounds + _MORE_ROUNDS}, replace(what_if, settings=changes)


def _left_behind(trial: Trial, prefix: Sequence[Step]) -> Iterator[str]:
    """What the trial had after the prefix, and neither branch has."""
    if not is_ours(trial):
        yield f"stepgrid's agent goes on in both, not the original agent ({one_line(str(trial.agent))})."
    for step in trial.steps[len(prefix) :]:
        if FAULT in step.notes:
            yield f"The fault at step {step.number} came after the fork, so neither branch has it."
        if OPERATION in step.notes:
            yield f"The harness spoke at step {step.number}, after the fork, and does not do so again."
    if "router" in trial.setup:
        yield "Both branches go on without the trial's router."


def _cause(failure: TrialResult | None) -> str:
    cause = one_line(failure.cause, 400) if failure and failure.cause else "no branch has a verdict"
    return f"{cause}. Try an earlier --step." if failure and failure.error == RestoreError.__name__ else cause


def shared_prefix(trial: Trial, what_if: WhatIf) -> Sequence[Step]:
    steps = trial.steps
    number = len(steps) if what_if.step is None else what_if.step
    if not 1 <= number <= len(steps):
        raise UserError(f"{trial.name} has steps 1 to {len(steps)}, and no step {number}.")
    opening = next(step.number for step in steps if step.source is Source.USER)
    prefix, last = steps[: max(number, opening)], steps[number - 1]
    unfinished = last.stop not in (None, Stop.FINISHED) or any(call.output is None for call in last.calls)
    if unfinished or (answered(prefix) and not what_if.speaks):
        _log.info(f"The reply of step {number} ended the run, so both branches ask for it again.")
        return prefix[:-1]
    if last is steps[-1] and last.calls and trial.stop is Stop.FINISHED:
        raise UserError(
            f"The game was won at step {number}, so nothing can follow. Choose an earlier --step."
        )
    return prefix


def _goes_elsewhere(model: str, settings: Settings) -> bool:
    """A model at another provider than the trial's takes neither the trial's server nor its key."""
    provider, bare = providers.split(model)
    if not provider or provider == providers.split(settings.get("model") or "")[0]:
        return False
    # A server of the user's own may have `openai/gpt-oss-20b`, and a gateway any provider's models.
    hosted = providers.has_key(provider) and (
        provider != providers.OPENAI or provider_listing(bare) == provider
    )
    return hosted or not settings.get("base_url")


def _variants(trial: Trial, settings: Settings, what_if: WhatIf) -> tuple[Variant, Variant]:
    """The untouched one and the treated one."""
    changes = what_if.settings
    if settings["agent"] == "scripted" and "model" in changes:
        changes = {"agent": "stepgrid"} | what_if.server | changes
    elif "model" not in settings and (unknown := changes.keys() - settings.keys()):
        raise UserError(f"The agent {settings['agent']} has no model, and no setting {min(unknown)}.")
    if "model" in changes:
        changes = {"context_window": None, "price": what_if.server.get("price")} | changes
        if _goes_elsewhere(changes["model"], settings):
            changes = {"base_url": None, "api_key_name": None, "seed": None, "request": {}} | changes
    name = (is_ours(trial) and trial.variant) or settings["agent"]
    return make_variant(name, settings), make_variant(f"{name}+{what_if.name}", settings | changes)
