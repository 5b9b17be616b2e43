from datetime import datetime

import pytest

from store.records import Call, Crash, Source, Stop
from tests.rules.trials import reply, reviewed, sh, tags, tool

LOOK = sh("ls", "a")


@pytest.mark.parametrize(
    ("crash", "limit"),
    [
        (Crash("AgentTimeoutError"), Stop.WALL_CLOCK),
        (Crash("ContextLengthExceededError"), Stop.CONTEXT_OVERFLOW),
        (Crash("OutputLengthExceededError"), Stop.OUTPUT_LENGTH),
        (Crash("BudgetExceededError"), Stop.COST),
        (Crash("ApiUsageLimitError", "exit 1\nstdout: Turn limit of 20 reached"), Stop.ROUNDS),
        (Crash("ApiUsageLimitError", "exit 1\nstdout: Price limit exceeded: $2 > $1"), Stop.COST),
        (Crash("ApiOverloadedError"), Stop.MODEL_ERROR),
        (Crash("litellm.RateLimitError"), Stop.MODEL_ERROR),
        (Crash("BadRequestError", "prompt is too long"), Stop.CONTEXT_OVERFLOW),
        (Crash("RetryError", "RetryError[<Future raised RateLimitError>]"), Stop.MODEL_ERROR),
        (Crash("NonZeroAgentExitCodeError", "exit 1\nstdout: API Error: 529"), Stop.MODEL_ERROR),
        (Crash("NonZeroAgentExitCodeError", "exit 1\nstdout: unexpected status 401"), Stop.MODEL_ERROR),
        (Crash("NonZeroAgentExitCodeError", "exit 1\nstdout: Reached max turns (30)"), Stop.ROUNDS),
        (Crash("RuntimeError", "Command timed out after 600 seconds"), Stop.WALL_CLOCK),
    ],
)
def test_an_exception_names_the_limit(crash, limit):
    result = reviewed(LOOK, crash=crash)
    assert (result.ended_by, result.limit) == ("limit", limit)
    assert [(finding.tag, finding.steps) for finding in result.findings] == [("harness_limit", [2])]


@pytest.mark.parametrize(
    ("last", "limit"),
    [
        (reply("API Error: 429 quota exhausted"), Stop.MODEL_ERROR),
        (reply("Next I will\n[API Error: got status 500]"), Stop.MODEL_ERROR),
        (reply("Prompt is too long"), Stop.CONTEXT_OVERFLOW),
        (reply("API Error: the response exceeded the 32000 output token maximum"), Stop.OUTPUT_LENGTH),
        (reply(reasoning="So the pattern", stop=Stop.OUTPUT_LENGTH), Stop.OUTPUT_LENGTH),
        (reply('<tool_call>{"name": "bash"}</tool_call>'), Stop.DROPPED_CALL),
        (reply(reasoning="Read it. <|tool_call_begin|>Read", stop=Stop.FINISHED), Stop.DROPPED_CALL),
        (reply('{"name": "bash", "arguments": {"command": "ls"}}'), Stop.DROPPED_CALL),
        (reply('{"commands": [', feedback="Previous response had parsing errors"), Stop.DROPPED_CALL),
        (reply("Next:\n</parameter>\n</function>"), Stop.DROPPED_CALL),
        (reply('I will look.\n{"name": "bash", "arguments": {}}'), Stop.DROPPED_CALL),
        (reply(reasoning="So the pattern", output_tokens=32_000), Stop.OUTPUT_LENGTH),
        (reply("[error] the server hung up"), Stop.MODEL_ERROR),
        (reply("Failed to authenticate. API Error: 401"), Stop.MODEL_ERROR),
        (reply("Error: litellm.RateLimitError: 429", source=Source.SYSTEM), Stop.MODEL_ERROR),
        (reply("Reached max turns (30)", source=Source.SYSTEM), Stop.ROUNDS),
    ],
)
def test_the_last_reply_may_be_all_that_shows_a_limit(last, limit):
    result = reviewed(LOOK, last)
    assert result.limit is limit
    assert result.findings[-1].steps == [3]
    assert result.findings[-1].evidence in last.message + last.reasoning + last.feedback


def test_a_limit_in_the_agents_own_log():
    finding = reviewed(LOOK, stop=Stop.ROUNDS, stop_detail="error_max_turns").findings[0]
    assert (finding.evidence, finding.reason) == (
        "error_max_turns",
        "The run was ended by the limit on rounds.",
    )


@pytest.mark.parametrize(
    "turns",
    [
        [LOOK, ""],
        [LOOK, "I fixed how the API error is shown."],
        [LOOK, "The parser now accepts `<tool_call>` tags."],
        [LOOK, "I added a parser for <tool_call> tags."],
        [LOOK, "HTTP 404 responses now return the custom page. Done."],
        [LOOK, reply("Done.", output_tokens=4096, stop=Stop.FINISHED)],
        ["API Error: 500", LOOK, "Done."],
        [LOOK, tool("submit")],
        [LOOK, sh("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")],
        [tool("return_result", "Finished."), LOOK],
        [LOOK, "Done.", reply("API Error: 500", parent=2)],
    ],
)
def test_endings_by_choice(turns):
    assert reviewed(*turns).ended_by == "choice"


def test_an_earlier_unanswered_call_after_the_final_message_is_not_the_end():
    def ending(minute):
        orphan = reply("", Call("Write", {"file_path": "a"}), timestamp=datetime(2026, 1, 1, 0, minute))
        return tags(LOOK, reply("Done.", timestamp=datetime(2026, 1, 1, 0, 5)), orphan)

    assert ending(1) == {"false_claim": [3]}
    assert ending(6) == {}


@pytest.mark.parametrize(
    ("turns", "fields", "cause"),
    [
        ([LOOK, "Done."], {"reward": None, "crash": Crash("CancelledError")}, "it was cancelled"),
        ([LOOK, "Let me look."], {"crash": Crash("KeyError")}, "it crashed (KeyError)"),
        ([tool("finish", "Are you sure?"), LOOK], {}, "the trajectory breaks off"),
        ([LOOK], {"crash": Crash("Error", "run 'Fix RateLimitError'\nstdout: Killed")}, "it crashed"),
        ([], {}, "the agent never replied"),
        ([LOOK, "Done."], {"reward": None, "crash": Crash("KeyError")}, "the verifier never judged"),
    ],
)
def test_a_failure_with_no_tag_says_why(turns, fields, cause):
    result = reviewed(*turns, **fields)
    assert result.findings == []
    assert result.untagged.startswith(cause)


def test_a_running_trial_has_no_ending_and_no_claim_yet():
    result = reviewed(LOOK, "API Error: 500", reward=None, running=True)
    assert (result.ended_by, result.claim, result.findings) == ("other", None, [])


@pytest.mark.parametrize(
    ("words", "limit"),
    [
        ("I've reached the maximum number of tool calls for this session.", Stop.ROUNDS),
        ("Agent stopped due to iteration limit or time limit.", Stop.ROUNDS),
        ("Sorry, need more steps to process this request.", Stop.ROUNDS),
        ("Error: Exceeded USD budget (5)", Stop.COST),
        ("The run exceeded its time limit.", Stop.WALL_CLOCK),
        ("Your input exceeds the context window of this model.", Stop.CONTEXT_OVERFLOW),
        ("Context overflow: prompt too large for the model.", Stop.CONTEXT_OVERFLOW),
        ("API Error: 400 Output blocked by content filtering policy", Stop.REFUSAL),
        ("The response was blocked by the content filter.", Stop.REFUSAL),
        ('{"error": {"message": "upstream is down", "code": 502}}', Stop.MODEL_ERROR),
        ("httpx.ReadTimeout: no answer", Stop.MODEL_ERROR),
        ("Error: 503 no healthy upstream", Stop.MODEL_ERROR),
        ("You've hit your weekly limit · resets 3pm", Stop.MODEL_ERROR),
        ("Credit balance is too low", Stop.MODEL_ERROR),
        ("The solution exceeds the time limit on the last test.", None),
        ("The input is too large to sort in memory, so I will split it.", None),
        ("ValueError: the last row has no id", None),
        ("Rate limit exceeded errors are now retried. Done.", None),
    ],
)
def test_a_notice_of_a_limit_is_known_by_its_shape(words, limit):
    assert reviewed(LOOK, words).limit is limit


def test_a_recorded_refusal_is_no_stop_halfway():
    assert tags(LOOK, reply("I can't help with that.", stop=Stop.REFUSAL)) == {"harness_limit": [3]}
    assert reviewed(LOOK, crash=Crash("ContentPolicyViolationError")).limit is Stop.REFUSAL


@pytest.mark.parametrize(
    ("turns", "crash"),
    [
        ([tool("task_complete", "Noted."), "One more try.", LOOK], Crash("NonZeroAgentExitCodeError")),
        ([tool("task_complete", "Noted."), LOOK], Crash("NonZeroAgentExitCodeError")),
        ([LOOK, "Reading it.", reply("[Request interrupted by user]", source=Source.USER)], None),
        ([LOOK, "Killed"], None),
    ],
)
def test_a_run_that_was_killed_did_not_choose_to_end(turns, crash):
    result = reviewed(*turns, crash=crash)
    assert (result.ended_by, result.findings) == ("other", [])


def test_words_after_a_finish_call_that_did_not_stand_are_the_last_words():
    refused = tool("finish", "Not yet: run the tests first.", message="All done.")
    assert tags(LOOK, refused, "The tests need a database.") == {"stopped_halfway": [4]}
    assert tags(tool("finish", "Noted.", message="All done."), LOOK, "Hm.") == {"stopped_halfway": [4]}
    assert tags(LOOK, tool("finish", "Noted."), "Goodbye.") == {"false_claim": [3]}


def test_a_reply_that_records_a_crash_is_no_limit():
    found = reviewed(reply("", stop=Stop.CRASHED), stop=Stop.CRASHED)
    assert (found.ended_by, found.limit, "harness_limit" in found.not_judged) == ("other", None, False)
