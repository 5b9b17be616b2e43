"""The steps of one ATIF file."""

from dataclasses import dataclass, field

from store.readers.atif.results import Delegation, Matcher, results_in
from store.readers.atif.sidechains import adopt_sidechains
from store.readers.calls import new_call
from store.readers.exit_codes import code_in_message
from store.readers.files import Files
from store.readers.stops import stop_named
from store.readers.timing import stated_run_time
from store.readers.values import (
    Json,
    at,
    content,
    count,
    identifier,
    integer,
    mapping,
    mappings,
    moment,
    text,
)
from store.records import Source, Step, Stop

_SOURCES = {"agent": Source.AGENT, "assistant": Source.AGENT, "user": Source.USER, "human": Source.USER}


@dataclass(slots=True)
class Steps:
    delegations: list[Delegation]
    steps: list[Step] = field(default_factory=list)
    metrics: list[tuple[Step, Json]] = field(default_factory=list)
    run_times: dict[int, list[float]] = field(default_factory=dict)
    """By step number, the seconds that its calls are said to have taken."""


def read_steps(written: object, files: Files, source: str) -> Steps:
    rows, matcher = mappings(written), Matcher()
    if not isinstance(written, list):
        files.note(f"{source}: a trajectory in it has no list of steps")
    elif len(rows) < len(written):
        files.note(f"{source}: {len(written) - len(rows)} of its steps are not objects, and were skipped")
    read = Steps(matcher.delegations)
    sidechain: list[tuple[Step, str]] = []
    number = -1
    for row in rows:
        # The file's own ids stand for as long as they rise. Any other step is numbered on.
        own_id = integer(row.get("step_id"))
        number = own_id if own_id is not None and own_id > number else max(number + 1, 1)
        extra = mapping(row.get("extra"))
        usage = read.metrics[-1][1] if read.metrics else None
        if row.get("is_copied_context") is True:
            continue
        if not (step := _step(row, extra, number, matcher, usage)):
            _time_result(row, extra, read)
            continue
        step.answered_at = moment(extra.get("answered_at"))
        step.own_id = own_id if own_id != number else None
        read.steps.append(step)
        if step.source is Source.AGENT and (metrics := mapping(row.get("metrics"))):
            read.metrics.append((step, metrics))
        if extra.get("is_sidechain") is True:
            sidechain.append((step, text(extra.get("agent_id"))))
    adopt_sidechains(read.steps, sidechain)
    for step in read.steps:
        for call in step.calls:
            if (seconds := stated_run_time(call.output)) is not None:
                read.run_times.setdefault(step.number, []).append(seconds)
    return read


def _time_result(row: Json, extra: Json, read: Steps) -> None:
    """For a step that only carries a result."""
    if read.steps and (caller := read.steps[-1]).calls:
        caller.answered_at = moment(row.get("timestamp"))
        if (milliseconds := count(extra.get("exec_duration_ms"))) is not None:
            read.run_times.setdefault(caller.number, []).append(milliseconds / 1000)


def _step(row: Json, extra: Json, number: int, matcher: Matcher, last_usage: Json | None) -> Step | None:
    """None for a step that only carries the result of an earlier call."""
    source = _SOURCES.get(text(row.get("source")).lower(), Source.SYSTEM)
    step = Step(number, source, content(row.get("message")), timestamp=moment(row.get("timestamp")))
    results, ids = results_in(row.get("observation")), []
    for written in mappings(row.get("tool_calls")):
        function = mapping(written.get("function")) or written
        step.calls.append(
            new_call(written.get("function_name") or function.get("name"), function.get("arguments"))
        )
        ids.append(identifier(written.get("tool_call_id") or written.get("id")))
    if ids and matcher.unanswered and matcher.repeats(step, ids) and _is_no_reply(row, step, last_usage):
        matcher.answer_again(step, ids, results, extra)
        return None
    if ids:
        step.source = Source.AGENT
        matcher.match(step, ids, results, extra)
    elif matcher.absorb(step, results, extra):
        return None
    elif extra.get("openclaw_role") == "toolResult":
        step.source = Source.SYSTEM
    if step.source is Source.AGENT:
        reasoning = content(row.get("reasoning_content"))
        step.reasoning = "" if reasoning == step.message else reasoning
        reason = extra.get("stop_reason") or extra.get("finish_reason") or extra.get("stopReason")
        if reason := reason or at(row, "metrics", "extra", "finish_reason"):
            stop = stop_named(text(reason))
            step.stop = None if stop is Stop.FINISHED and (step.calls or step.feedback) else stop
    return step


def _is_no_reply(row: Json, step: Step, last_usage: Json | None) -> bool:
    """A model may make the same call again under the same id, but that costs it tokens of its own."""
    if row.get("reasoning_content") or mapping(row.get("metrics")) not in ({}, last_usage):
        return False
    return (
        bool(results_in(row.get("observation")))
        or code_in_message(step.message, step.calls[-1].command) is not None
    )
