import json

import pytest

from store.records import Stop
from tests.store.readers.support import (
    USER,
    atif,
    calls,
    read_one,
    save,
    trial_folder,
)

GEMINI_ERROR = (
    "Error when talking to Gemini API Full report available at: /tmp/r.json\n    at main (x.js:1)\n"
)
OPENCLAW_TIMEOUT = "Request timed out before a response was generated."


@pytest.mark.parametrize(
    ("name", "log", "stop"),
    [
        ("opencode.txt", '{"type": "error", "error": {"data": {"message": "No credit"}}}', Stop.MODEL_ERROR),
        ("opencode.txt", '{"type": "step_finish", "part": {"reason": "length"}}', Stop.OUTPUT_LENGTH),
        ("opencode.txt", '{"type": "error"}\n{"type": "step_finish", "part": {"reason": "stop"}}', None),
        ("qwen-code.txt", "Let me look.\n[API Error: 400 prompt is too long]", Stop.CONTEXT_OVERFLOW),
        ("gemini-cli.txt", "Reached max session turns for this session.", Stop.ROUNDS),
        ("gemini-cli.txt", "[API Error: 503]\nDone.", None),
        (
            "gemini-cli.txt",
            f"{GEMINI_ERROR}An unexpected critical error occurred:[object Object]",
            Stop.MODEL_ERROR,
        ),
        (
            "gemini-cli.txt",
            f"{GEMINI_ERROR}An unexpected critical error occurred:\n[object Object]",
            Stop.MODEL_ERROR,
        ),
        ("gemini-cli.txt", f"{GEMINI_ERROR}Done.", None),
        ("openhands.txt", "ERROR: Agent reached maximum iteration. Current iteration: 9\nBye", Stop.ROUNDS),
        ("openhands.txt", "ERROR: Agent reached maximum budget. Current budget: 2.10", Stop.COST),
        ("openhands.txt", "INFO: Setting agent state to AgentState.FINISHED", None),
        ("mimo.txt", '{"type": "error", "error": "down"}', Stop.MODEL_ERROR),
        ("openclaw.txt", json.dumps({"payloads": [{"text": OPENCLAW_TIMEOUT}]}, indent=2), Stop.WALL_CLOCK),
        ("openclaw.txt", json.dumps({"payloads": [{"text": f"I saw: {OPENCLAW_TIMEOUT}"}]}, indent=2), None),
    ],
)
def test_the_last_line_of_a_console_log_says_why_the_run_stopped(tmp_path, name, log, stop):
    trial_folder(tmp_path / "t", atif(USER, calls()))
    save(tmp_path / "t" / "agent" / name, log + "\n")
    assert read_one(tmp_path / "t").stop is stop
