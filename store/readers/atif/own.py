"""Files that `store.atif` wrote. They have no dialect, and `extra` holds the rest of the records."""

from store.readers import result, values
from store.readers.calls import arguments_in
from store.readers.values import Json, at, content, count, mapping, mappings, member, name, number, text
from store.records import (
    Call,
    Change,
    Crash,
    Fidelity,
    FileChange,
    Source,
    Status,
    Step,
    Stop,
    TestResult,
    Trial,
    Verifier,
)


def read_own(document: Json, trial: Trial) -> None:
    facts, totals = mapping(at(document, "extra", "stepgrid")), mapping(document.get("final_metrics"))
    lines = [document, *mappings(document.get("subagent_trajectories"))]
    rows = [
        row for line in lines for row in mappings(line.get("steps")) if not at(row, "extra", "placeholder")
    ]
    trial.steps = sorted(map(_step, rows), key=lambda step: step.number)
    for previous, step in zip(trial.steps, trial.steps[1:], strict=False):
        step.number = max(step.number, previous.number + 1)

    result.apply_sidecar(facts, trial)
    trial.harbor_id = name(facts.get("id"))
    trial.exported_from = name(at(document, "extra", "original", "key"))
    trial.digest = name(at(document, "extra", "original", "digest"))
    trial.name = name(facts.get("name")) or trial.name
    trial.task = name(facts.get("task"))
    trial.task_checksum = name(facts.get("task_checksum"))
    trial.workdir = name(facts.get("workdir"))
    trial.stop, trial.stop_detail = member(Stop, facts.get("stop_reason")), text(facts.get("stop_detail"))
    trial.running = facts.get("running") is True
    trial.reward = number(facts.get("reward"))
    if crash := mapping(facts.get("exception")):
        trial.crash = values.record(Crash, crash)
    trial.verifier = _verifier(mapping(facts.get("verifier")))
    trial.failure_label = name(facts.get("failure_label"))
    trial.started_at = values.moment(facts.get("started_at"))
    trial.agent_started_at = values.moment(facts.get("agent_started_at"))
    trial.duration_s, trial.agent_s = number(facts.get("duration_s")), number(facts.get("agent_s"))
    trial.problem = name(facts.get("problem"))
    trial.input_tokens = count(totals.get("total_prompt_tokens"))
    trial.output_tokens = count(totals.get("total_completion_tokens"))
    trial.cost_usd = number(totals.get("total_cost_usd"))


def _verifier(written: Json) -> Verifier:
    return Verifier(
        started=written.get("started") is True,
        output=text(written.get("output")),
        tests=[values.record(TestResult, test) for test in mappings(written.get("tests"))],
        rewards=result.rewards_in(written.get("rewards")),
        reward_file=number(written.get("reward_file")),
    )


def _step(row: Json) -> Step:
    extra = mapping(row.get("extra"))
    results = {text(item.get("source_call_id")): item for item in mappings(at(row, "observation", "results"))}
    step_number = count(extra.get("number", row.get("step_id"))) or 0
    changes = [_change(change, step_number) for change in mappings(extra.get("changes"))]
    return Step(
        number=step_number,
        source=member(Source, "agent" if row.get("tool_calls") else row.get("source")) or Source.SYSTEM,
        message=content(row.get("message")),
        reasoning=content(row.get("reasoning_content")),
        calls=[
            _call(call, results.get(text(call.get("tool_call_id")), {}))
            for call in mappings(row.get("tool_calls"))
        ],
        feedback=content(at(results, "", "content")),
        input_tokens=count(at(row, "metrics", "prompt_tokens")),
        output_tokens=count(at(row, "metrics", "completion_tokens")),
        stop=member(Stop, extra.get("stop_reason")),
        timestamp=values.moment(row.get("timestamp")),
        asked_at=values.moment(extra.get("asked_at")),
        replied_at=values.moment(extra.get("replied_at")),
        answered_at=values.moment(extra.get("answered_at")),
        cost_usd=number(at(row, "metrics", "cost_usd")),
        segment=text(extra.get("segment")),
        own_id=values.integer(extra.get("own_id")),
        parent=count(extra.get("parent")),
        changes=changes if "changes" in extra else None,
        notes=values.storable(mapping(extra.get("stepgrid"))),
    )


def _call(written: Json, answer: Json) -> Call:
    return Call(
        tool=text(written.get("function_name")),
        arguments=arguments_in(written.get("arguments")),
        command=values.optional_text(at(written, "extra", "command")),
        output=values.optional_text(answer.get("content")),
        exit_code=values.integer(at(answer, "extra", "exit_code")),
        status=member(Status, at(answer, "extra", "status")) or Status.UNKNOWN,
        on_screen=at(written, "extra", "on_screen") is True,
        subagent=values.optional_text(at(written, "extra", "subagent")),
    )


def _change(written: Json, step: int) -> FileChange:
    unknown = {"change": Change.MODIFIED, "content": None, "fidelity": Fidelity.UNKNOWN}
    return values.record(FileChange, written | {"step": step, "doubted_at": None}, **unknown)
