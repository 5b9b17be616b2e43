"""The words in which files say why a reply or a run stopped."""

import re

from store.records import Stop, Trial, stop_of_error

_REASONS = {
    Stop.FINISHED: "end_turn stop stop_sequence completed submitted user_stop agent_stop",
    Stop.OUTPUT_LENGTH: "length max_tokens max_output_tokens output_length_exceeded",
    Stop.ROUNDS: """max_turns max_steps max_iteration max_iterations error_max_turns max_turns_reached
        limitsexceeded too_many_errors""",
    Stop.WALL_CLOCK: "timeout timeout_reached timeexceeded exit_total_execution_time exit_command_timeout",
    Stop.COST: "exit_cost error_max_budget_usd max_total_completion_tokens_reached",
    Stop.CONTEXT_OVERFLOW: """exit_context model_context_window_exceeded contextwindowexceedederror
        context_window context_window_exceeded context_length_exceeded prompt_too_long""",
    Stop.DROPPED_CALL: "exit_format malformed_function_call repeatedformaterror fatal_llm_parse_error",
    Stop.MODEL_ERROR: "error exit_api",
    Stop.REFUSAL: "content_filter content_filtered safety recitation prohibited_content guardrail_intervened",
    Stop.CANCELLED: "abort aborted keyboardinterrupt userinterruption",
    Stop.CRASHED: "agent_error",
}
_STOPS = {word: stop for stop, words in _REASONS.items() for word in (stop.value, *words.split())}
_EXIT_STATUS = re.compile(r'"exit_status":\s*"([^"]{1,100})"')
_SERVER_ERROR = re.compile(
    "API|RateLimit|BadRequest|Authentication|InternalServer|ServiceUnavailable|Retry|Context"
)


def stop_named(reason: str) -> Stop | None:
    return _STOPS.get(reason.lower())


def set_exit_status(status: str, trial: Trial) -> None:
    """SWE-agent's word or mini-swe-agent's exception. In `submitted (exit_cost)`, the limit came first."""
    if status:
        raised = stop_of_error(status) if _SERVER_ERROR.search(status) else None
        trial.stop, trial.stop_detail = stop_named(status.rpartition("(")[2].rstrip(")")) or raised, status


def read_exit_status(edges: str, trial: Trial) -> None:
    if status := _EXIT_STATUS.search(edges):
        set_exit_status(status[1], trial)
