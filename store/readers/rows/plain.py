"""A row of messages with a score: tau-bench, tau2, verifiers, NeMo Gym, OpenHands and home-made harnesses."""

from typing import Any

from xxhash import xxh3_64_hexdigest

from store.readers.atif import read_document
from store.readers.files import Files
from store.readers.native import openhands
from store.readers.native.chat import objects_in, role_of, steps_of, tokens_in
from store.readers.result import rewards_in
from store.readers.rows.fields import conversation_in, named, reward_in, task_in, values
from store.readers.stops import stop_named
from store.readers.values import Json, at, content, mapping, mappings, moment, name, number, text
from store.records import Crash, Stop, TestResult, Trial, Verifier, stop_of_error
from store.records.row_fields import RowFields

_CRASHES = {
    "infrastructure_error": "InfrastructureError",
    "user_error": "UserSimulatorError",
    "unexpected_error": "UnexpectedError",
}


def read_row(row: Json, fields: RowFields, files: Files, source: str, trial: Trial) -> None:
    messages = conversation_in(row, fields)
    tools = next(filter(None, map(objects_in, values(row, "tools", fields))), [])
    read_document({"agent": {"tool_definitions": tools}, "steps": steps_of(messages)}, files, source, trial)
    trial.task = task_in(row, fields) or _task_of_prompt(messages)
    trial.agent = "openhands" if openhands.events_in(row.get("history")) else named(row, "agent", fields)
    replies = (message for message in messages if role_of(message) == "assistant")
    models = (name(reply.get("model") or at(reply, "raw_data", "model")) for reply in replies)
    trial.model = named(row, "model", fields) or next(filter(None, models), None)

    def figure(what: str) -> float | None:
        return next(filter(None, map(number, values(row, what, fields))), None)

    prompt, output = next(filter(any, map(tokens_in, values(row, "usage", fields))), (None, None))
    trial.input_tokens, trial.output_tokens = prompt or trial.input_tokens, output or trial.output_tokens
    trial.cost_usd = figure("cost") or trial.cost_usd
    trial.duration_s = figure("seconds") or (figure("milliseconds") or 0) / 1000 or trial.duration_s
    trial.started_at = moment(named(row, "started", fields)) or trial.started_at
    _read_verdict(row, fields, trial)
    _read_ending(row, fields, trial)


def _task_of_prompt(messages: list[Json]) -> str | None:
    """So that attempts at one question are still counted, and compared, as one task."""
    asked = next((message for message in messages if role_of(message) in ("user", "human")), None)
    words = content(asked.get("content", asked.get("value"))) if asked else ""
    return f"prompt-{xxh3_64_hexdigest(words.encode())[:10]}" if words else None


def _read_verdict(row: Json, fields: RowFields, trial: Trial) -> None:
    trial.reward = reward_in(row, fields)
    if trial.reward is None:
        return
    graded = mapping(row.get("reward_info") or at(row, "result", "reward_info"))
    parts = rewards_in(graded.get("reward_breakdown") or row.get("rewards"))
    trial.verifier = Verifier(True, "", _checks(graded), parts | {"reward": trial.reward})


def _checks(graded: Json) -> list[TestResult]:
    """tau2's, of the kinds that count towards the reward."""
    basis = graded.get("reward_basis")
    checks: list[tuple[str, str, Any]] = [("DB", "the database's state", at(graded, "db_check", "db_match"))]
    for kind, key, title, verdict in (
        ("ACTION", "action_checks", ("action", "name"), "action_match"),
        ("ENV_ASSERTION", "env_assertions", ("env_assertion", "func_name"), "met"),
        ("NL_ASSERTION", "nl_assertions", ("nl_assertion",), "met"),
        ("COMMUNICATE", "communicate_checks", ("info",), "met"),
    ):
        checks += [(kind, text(at(check, *title)), check.get(verdict)) for check in mappings(graded.get(key))]
    return [
        TestResult(f"{kind}: {title}", "passed" if met else "failed")
        for kind, title, met in checks
        if isinstance(met, bool) and (not isinstance(basis, list) or kind in basis)
    ]


def _read_ending(row: Json, fields: RowFields, trial: Trial) -> None:
    reason = named(row, "stop", fields) or ""
    if stop := stop_named(reason):
        trial.stop, trial.stop_detail = stop, reason
    elif row.get("is_truncated") is True:
        trial.stop, trial.stop_detail = Stop.OUTPUT_LENGTH, "is_truncated"
    elif "traj" in row and "reward_info" in (info := mapping(row.get("info"))):
        # tau-bench grades a conversation when it ends, and never one that ran out of steps.
        graded = info["reward_info"] is not None
        trial.stop, trial.stop_detail = (Stop.FINISHED, "") if graded else (Stop.ROUNDS, "reward_info: null")
    if row.get("eval_timed_out") is True or at(row, "report", "error_eval") is True:
        kind = "VerifierTimeoutError" if row.get("eval_timed_out") else "EvaluationError"
        trial.reward, trial.crash = None, Crash(kind, "The row says that its evaluation did not finish.")
    elif row.get("agent_timed_out") is True:
        trial.crash = Crash("AgentTimeoutError", "agent_timed_out")
    elif error := next(filter(None, values(row, "error", fields)), None):
        crash = crash_of(error, text(at(row, "info", "traceback") or row.get("traceback")))
        if stop_of_error(crash.message) in (Stop.ROUNDS, Stop.COST):
            # A run that used up its allowance did not break, and its work may yet be graded.
            trial.stop, trial.stop_detail = stop_of_error(crash.message), crash.message
        else:
            trial.crash = crash
    elif reason in _CRASHES:
        trial.crash = Crash(_CRASHES[reason], reason)


def crash_of(error: object, traceback: str = "") -> Crash:
    """From an object, or from text such as `ValueError: why` or `ValueError('why')`."""
    error = error[-1] if isinstance(error, list) else error
    about = mapping(error)
    words = text(about.get("message") or about.get("error_chain_str")) or ("" if about else content(error))
    kind = name(about.get("type") or about.get("error") or about.get("code"))
    first = words[:200].replace("(", ":").partition(":")[0]
    if not kind and first.replace(".", "").isidentifier() and not first.islower():
        kind, words = first, words.removeprefix(f"{first}: ")
    return Crash(kind or "Error", words, text(about.get("traceback")) or traceback)
