import pytest

from store.records import Stop, stop_of_error

SAID = {
    Stop.CONTEXT_OVERFLOW: [
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000",
        "This model's maximum context length is 8192 tokens. However, you requested 9000 output tokens.",
        "Your input exceeds the context window of this model.",
        '{"code": "context_length_exceeded"}',
        "exceed_context_size_error",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "Input is too long for requested model.",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
        "Your request exceeded model token limit: 262144",
        "Range of input length should be [1, 129024]",
        "litellm.ContextWindowExceededError",
        "Codex ran out of room in the model's context window.",
    ],
    Stop.OUTPUT_LENGTH: ["The response exceeded the 32000 output token maximum."],
    Stop.ROUNDS: ["Reached max turns (30)", "Recursion limit of 25 reached", "MaxStepsExceeded"],
    Stop.COST: ["Price limit exceeded: $2 > $1", "Budget has been exceeded!"],
    Stop.REFUSAL: ["Output blocked by content filtering policy", "This appears to violate our Usage Policy"],
    Stop.MODEL_ERROR: [
        "Request too large for m on tokens per min (TPM): Limit 30000. The input tokens must be reduced.",
        "Too many tokens, please wait before trying again.",
        "context deadline exceeded",
        "max_tokens is too large: 64000. This model supports at most 16384 completion tokens.",
        "529 Overloaded",
    ],
}


@pytest.mark.parametrize(
    ("stop", "message"), [(stop, m) for stop, messages in SAID.items() for m in messages]
)
def test_an_error_names_its_limit(stop, message):
    assert stop_of_error(message) is stop
