"""The stages of a multi-step task, each with its own folder of logs, as one run."""

from store.readers.files import Files
from store.readers.segments import append_segment
from store.readers.values import Json, mappings, text, total
from store.records import Step, Trial

_DESCRIPTION = (
    "agent", "agent_version", "model", "tools", "workdir", "context_window", "variant", "setup", "fork",
    "time_limit_s", "started_at",
)  # fmt: skip


def stage_folders(files: Files, result: Json) -> list[tuple[str, str]]:
    """Each stage's name and folder, in the order in which they ran. The trial's own folder comes last."""
    written: dict[str, int] = {}
    for name, status in files.entries.items():
        if name.startswith("steps/") and name.count("/") > 1:
            written[name.split("/")[1]] = status.st_mtime_ns
    listed = [text(stage.get("step_name")) for stage in mappings(result.get("step_results"))]
    order = dict.fromkeys([*listed, *sorted(written, key=lambda stage: (written[stage], stage))])
    return [(text(stage), f"steps/{stage}/") for stage in order if stage in written] + [("current", "")]


def add_stage(part: Trial, stage: str, trial: Trial, *, resumed: bool, delegated: bool = False) -> None:
    """A stage that `resumed` the agent's session may hold all the earlier ones again, with their totals."""
    if not part.steps and not part.stop and not part.agent:
        return
    earlier = set(map(_fingerprint, trial.steps)) if resumed else set()
    steps = [step for step in part.steps if _fingerprint(step) not in earlier] if earlier else part.steps
    if len(part.steps) - len(steps) > 1:
        trial.input_tokens = trial.output_tokens = trial.cost_usd = None
    else:
        steps = part.steps
    if trial.steps:
        append_segment(trial.steps, steps, stage, _under_way(trial.steps, part) if delegated else None)
    else:
        trial.steps = steps
    if not delegated:
        trial.stop, trial.stop_detail = part.stop, part.stop_detail
    trial.input_tokens = total([trial.input_tokens, part.input_tokens])
    trial.output_tokens = total([trial.output_tokens, part.output_tokens])
    trial.cost_usd = total([trial.cost_usd, part.cost_usd])
    for field in _DESCRIPTION:
        setattr(trial, field, getattr(trial, field) or getattr(part, field))


def _under_way(steps: list[Step], subagent: Trial) -> int:
    """The main line's last step before the subagent's first."""
    began = subagent.started_at
    earlier = (
        s for s in reversed(steps) if s.parent is None and s.timestamp and began and s.timestamp <= began
    )
    return next(earlier, steps[0]).number


def _fingerprint(step: Step) -> str:
    calls = [(call.tool, call.arguments) for call in step.calls]
    return repr((step.own_id or step.number, step.timestamp, step.message, calls))
