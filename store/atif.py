"""The one ATIF writer. It is strict, and `store.readers` reads its files back into the same records.

What ATIF has no field for goes into `extra`.
"""

from collections import defaultdict
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from store.records import Call, Source, Status, Step, Trial, Verifier

type Json = dict[str, Any]

SCHEMA_VERSION = "ATIF-v1.7"
FORMAT = 1
"""The version of what we keep in `extra`."""


def to_atif(trial: Trial) -> Json:
    lines: dict[str, list[Step]] = defaultdict(list)
    main: list[Step] = []
    for step in trial.steps:
        (main if step.parent is None else lines[step.segment]).append(step)
    agent = _known(
        name=trial.agent or "unknown",
        version=trial.agent_version or "unknown",
        model_name=trial.model,
        tool_definitions=[{"type": "function", "function": {"name": name}} for name in trial.tools] or None,
    )
    embedded = set(lines)
    subagents = [
        {
            "schema_version": SCHEMA_VERSION,
            "trajectory_id": name,
            "agent": agent,
            "steps": _steps(line, embedded),
        }
        for name, line in lines.items()
    ]
    return _known(
        schema_version=SCHEMA_VERSION,
        session_id=trial.harbor_id or trial.name or None,
        agent=agent,
        steps=_steps(main, embedded) or [_placeholder()],
        subagent_trajectories=subagents or None,
        final_metrics=_known(
            total_prompt_tokens=trial.input_tokens,
            total_completion_tokens=trial.output_tokens,
            total_cost_usd=trial.cost_usd,
            total_steps=len(main),
        ),
        extra={"stepgrid": _facts(trial)},
    )


def _known(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _iso(moment: datetime | None) -> str | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat() if moment else None


def _placeholder() -> Json:
    """ATIF demands one step."""
    return {
        "step_id": 1,
        "source": "system",
        "message": "No steps were recorded.",
        "extra": {"placeholder": True},
    }


def _facts(trial: Trial) -> Json:
    return _known(
        format=FORMAT,
        id=trial.harbor_id,
        name=trial.name or None,
        role=trial.role.value,
        task=trial.task,
        task_checksum=trial.task_checksum,
        backend=trial.backend,
        variant=trial.variant,
        workdir=trial.workdir,
        context_window=trial.context_window or trial.given_window,
        time_limit_s=trial.time_limit_s,
        stop_reason=trial.stop.value if trial.stop else None,
        stop_detail=trial.stop_detail or None,
        running=trial.running or None,
        reward=trial.reward,
        exception=asdict(trial.crash) if trial.crash else None,
        verifier=asdict(trial.verifier) if trial.verifier != Verifier() else None,
        failure_label=trial.failure_label,
        started_at=_iso(trial.started_at),
        agent_started_at=_iso(trial.agent_started_at),
        duration_s=trial.duration_s,
        agent_s=trial.agent_s,
        fork=asdict(trial.fork) if trial.fork else None,
        setup=trial.setup or None,
        problem=trial.problem,
    )


def _steps(steps: list[Step], embedded: set[str]) -> list[Json]:
    return [_step(step, step_id, embedded) for step_id, step in enumerate(steps, 1)]


def _step(step: Step, step_id: int, embedded: set[str]) -> Json:
    calls = {f"call_{step.number}_{n}": call for n, call in enumerate(step.calls, 1)}
    results = [_result(call_id, call, embedded) for call_id, call in calls.items()]
    results = [result for result in results if len(result) > 1]
    if step.feedback:
        results.append({"content": step.feedback})
    extra = _known(
        number=step.number if step.number != step_id else None,
        segment=step.segment or None,
        own_id=step.own_id,
        parent=step.parent,
        stop_reason=step.stop.value if step.stop else None,
        asked_at=_iso(step.asked_at),
        replied_at=_iso(step.replied_at),
        answered_at=_iso(step.answered_at),
        changes=None if step.changes is None else [asdict(change) for change in step.changes],
        stepgrid=step.notes or None,
    )
    written = _known(
        step_id=step_id,
        timestamp=_iso(step.timestamp),
        source=step.source.value,
        message=step.message,
        observation={"results": results} if results else None,
        extra=extra or None,
    )
    if step.source is Source.AGENT:
        written |= _known(
            reasoning_content=step.reasoning or None,
            tool_calls=[_call(call_id, call) for call_id, call in calls.items()] or None,
            metrics=_metrics(step) or None,
        )
    return written


def _metrics(step: Step) -> Json:
    request = step.notes.get("request")
    billed = request if isinstance(request, dict) else {}
    return _known(
        prompt_tokens=step.input_tokens,
        completion_tokens=step.output_tokens,
        cached_tokens=billed.get("cached_tokens"),
        cost_usd=step.cost_usd,
    )


def _call(call_id: str, call: Call) -> Json:
    extra = _known(command=call.command, on_screen=call.on_screen or None, subagent=call.subagent)
    return _known(
        tool_call_id=call_id, function_name=call.tool, arguments=call.arguments, extra=extra or None
    )


def _result(call_id: str, call: Call, embedded: set[str]) -> Json:
    extra = _known(
        exit_code=call.exit_code, status=None if call.status is Status.UNKNOWN else call.status.value
    )
    return _known(
        source_call_id=call_id,
        content=call.output,
        subagent_trajectory_ref=[{"trajectory_id": call.subagent}] if call.subagent in embedded else None,
        extra=extra or None,
    )
