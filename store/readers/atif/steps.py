"""One file's steps, with each result folded into its call."""

from dataclasses import dataclass, field

from store.readers.atif.sidechains import adopt_sidechains
from store.readers.calls import new_call, settle
from store.readers.files import Files
from store.readers.stops import stop_named
from store.readers.values import Json, at, content, integer, mapping, mappings, moment, name, text
from store.records import Call, Source, Step, Stop

_SOURCES = {"agent": Source.AGENT, "assistant": Source.AGENT, "user": Source.USER, "human": Source.USER}
_CODE_KEYS = ("exit_code", "exitCode", "exec_exit_code", "returncode", "return_code")
_ERROR_KEYS = ("tool_result_is_error", "is_error", "isError")


@dataclass(slots=True)
class Delegation:
    step: Step
    call: Call | None
    trajectory_id: str
    path: str
    embedded: Json | None = None


@dataclass(slots=True)
class Steps:
    steps: list[Step] = field(default_factory=list)
    metrics: list[tuple[Step, Json]] = field(default_factory=list)
    delegations: list[Delegation] = field(default_factory=list)
    unanswered: dict[str, Call] = field(default_factory=dict)
    """By call id. Ids can repeat, and the latest call has the id."""


def read_steps(written: object, files: Files, source: str) -> Steps:
    rows, read = mappings(written), Steps()
    if not isinstance(written, list):
        files.note(f"{source}: a trajectory in it has no list of steps")
    elif len(rows) < len(written):
        files.note(f"{source}: {len(written) - len(rows)} of its steps are not objects, and were skipped")
    sidechain: list[tuple[Step, str]] = []
    for row, number, own_id in zip(rows, *step_numbers(rows), strict=True):
        if row.get("is_copied_context") is True:
            continue
        extra = mapping(row.get("extra"))
        step = _step(row, extra, number, read)
        if step is None:
            continue
        step.own_id = own_id if own_id != number else None
        read.steps.append(step)
        if step.source is Source.AGENT and (metrics := mapping(row.get("metrics"))):
            read.metrics.append((step, metrics))
        if extra.get("is_sidechain") is True:
            sidechain.append((step, text(extra.get("agent_id"))))
    adopt_sidechains(read.steps, sidechain)
    return read


def step_numbers(rows: list[Json]) -> tuple[list[int], list[int | None]]:
    """The file's own ids for as long as they rise; any other step is numbered on."""
    ids = [integer(row.get("step_id")) for row in rows]
    numbers, last = [], -1
    for own_id in ids:
        last = own_id if own_id is not None and own_id > last else max(last + 1, 1)
        numbers.append(last)
    return numbers, ids


def _step(row: Json, extra: Json, number: int, read: Steps) -> Step | None:
    """None for a step that only carries the result of an earlier call."""
    step = Step(
        number, _SOURCES.get(text(row.get("source")).lower(), Source.SYSTEM), content(row.get("message"))
    )
    step.timestamp = moment(row.get("timestamp"))
    calls: dict[str, list[Call]] = {}
    for written in mappings(row.get("tool_calls")):
        function = mapping(written.get("function")) or written
        call = new_call(written.get("function_name") or function.get("name"), function.get("arguments"))
        step.calls.append(call)
        calls.setdefault(name(written.get("tool_call_id") or written.get("id")) or "", []).append(call)
    results = _results(row.get("observation"))

    if step.calls:
        step.source = Source.AGENT
        _fold(step, calls, results, extra, read)
    elif _fold_into_earlier(step, results, extra, read):
        return None
    elif extra.get("openclaw_role") == "toolResult":
        step.source = Source.SYSTEM
    if step.source is Source.AGENT:
        step.reasoning = content(row.get("reasoning_content"))
        reason = text(extra.get("stop_reason") or extra.get("finish_reason") or extra.get("stopReason"))
        stop = stop_named(reason or text(at(row, "metrics", "extra", "finish_reason")))
        step.stop = None if stop is Stop.FINISHED and (step.calls or step.feedback) else stop
    return step


def _results(observation: object) -> list[Json]:
    results = observation.get("results", observation) if isinstance(observation, dict) else observation
    if not results:
        return []
    return [
        item if isinstance(item, dict) else {"content": item}
        for item in (results if isinstance(results, list) else [results])
    ]


def _fold(step: Step, calls: dict[str, list[Call]], results: list[Json], extra: Json, read: Steps) -> None:
    loose, answered = [], set()
    for result in results:
        call_id = name(result.get("source_call_id")) or ""
        if call_id and call_id in calls:
            # Calls that share an id are answered in their order.
            call = calls[call_id].pop(0) if len(calls[call_id]) > 1 else calls[call_id][0]
            answered.add(id(call))
            _answer(step, call, result, read)
            _read_flags(call, at(extra, "tool_call_details", call_id, "metadata"))
        elif call_id in read.unanswered:
            _answer(step, read.unanswered.pop(call_id), result, read)
        else:
            loose.append(result)
    waiting = [call for call in step.calls if id(call) not in answered]
    if len(loose) >= len(waiting):
        for call, result in zip(waiting, loose, strict=False):
            _answer(step, call, result, read)
        loose = loose[len(waiting) :]
    _give_feedback(step, loose, read)
    if extra and len(step.calls) == 1:
        _read_flags(step.calls[0], extra)
    for call_id, same in calls.items():
        if call_id and same[-1].output is None:
            read.unanswered[call_id] = same[-1]


def _fold_into_earlier(step: Step, results: list[Json], extra: Json, read: Steps) -> bool:
    """OpenClaw, among others, gives a result a step of its own, whose message is not the agent speaking."""
    step_call_id = name(extra.get("tool_call_id") or extra.get("toolCallId"))
    is_result = extra.get("openclaw_role") == "toolResult" or step_call_id in read.unanswered
    if is_result and not step_call_id:
        step_call_id = next(reversed(read.unanswered), None)
    loose, outputs = [], []
    for result in results or ([{"content": step.message}] if step_call_id in read.unanswered else []):
        if call := read.unanswered.pop(name(result.get("source_call_id")) or step_call_id or "", None):
            _answer(step, call, result, read)
            _read_flags(call, extra)
            outputs.append(call.output)
        else:
            loose.append(result)
    delegated = bool(read.delegations) and read.delegations[-1].step is step
    _give_feedback(step, loose, read)
    if outputs and (is_result or step.message in outputs):
        step.message = ""
    return bool(outputs) and not (step.message or loose or delegated)


def _answer(step: Step, call: Call, result: Json, read: Steps) -> None:
    if (written := result.get("content")) is not None:
        call.output = content(written) if call.output is None else f"{call.output}\n{content(written)}"
    if extra := mapping(result.get("extra")):
        _read_flags(call, extra)
        if extra.get("error") or extra.get("status") in ("error", "failed", "success"):
            settle(call, failed=extra.get("status") != "success")
    _note_delegations(step, call, result, read)


def _give_feedback(step: Step, results: list[Json], read: Steps) -> None:
    if results:
        step.feedback = "\n\n".join(filter(None, (content(result.get("content")) for result in results)))
    for result in results:
        _note_delegations(step, None, result, read)


def _note_delegations(step: Step, call: Call | None, result: Json, read: Steps) -> None:
    for reference in mappings(result.get("subagent_trajectory_ref")):
        key, path = name(reference.get("trajectory_id")) or "", text(reference.get("trajectory_path"))
        read.delegations.append(Delegation(step, call, key, path))


def _read_flags(call: Call, extra: object) -> None:
    if not isinstance(extra, dict):
        return
    for key in _ERROR_KEYS:
        if isinstance(flag := extra.get(key), bool):
            settle(call, failed=flag)
    for key in _CODE_KEYS:
        if key in extra:
            settle(call, code=integer(extra[key]))
    if "tool_metadata" in extra:
        settle(call, code=integer(at(extra, "tool_metadata", "exit_code")))
