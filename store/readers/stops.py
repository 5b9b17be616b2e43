"""The words in which files say why a reply or a run stopped."""

from store.records import Stop

_REASONS = {
    Stop.FINISHED: "end_turn stop stop_sequence completed submitted",
    Stop.OUTPUT_LENGTH: "length max_tokens max_output_tokens",
    Stop.ROUNDS: "max_turns max_steps max_iterations error_max_turns",
    Stop.WALL_CLOCK: "timeout timeexceeded exit_total_execution_time exit_command_timeout",
    Stop.COST: "exit_cost error_max_budget_usd",
    Stop.CONTEXT_OVERFLOW: "exit_context model_context_window_exceeded contextwindowexceedederror",
    Stop.DROPPED_CALL: "exit_format malformed_function_call repeatedformaterror",
    Stop.MODEL_ERROR: "error exit_api",
    Stop.REFUSAL: "content_filter content_filtered safety recitation prohibited_content guardrail_intervened",
    Stop.CANCELLED: "abort aborted keyboardinterrupt userinterruption",
}
_STOPS = {word: stop for stop, words in _REASONS.items() for word in (stop.value, *words.split())}


def stop_named(reason: str) -> Stop | None:
    return _STOPS.get(reason.lower())
