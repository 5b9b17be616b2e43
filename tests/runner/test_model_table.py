import subprocess
import sys

import pytest

from rules.settings import Settings
from rules.windows import window_of
from runner.model_table import listed_window
from tests.rules.trials import trial


@pytest.mark.parametrize(
    ("model", "window"),
    [
        ("openai/gpt-5", 272_000),
        ("GPT-4o-2024-08-06", 128_000),
        ("anthropic/claude-haiku-4-5-20251001", 200_000),
        ("openrouter/anthropic/claude-opus-4.1", 200_000),
        ("claude-3-5-sonnet-latest", 200_000),
        ("google/gemini-2.5-pro", 1_048_576),
        ("groq/openai/gpt-oss-120b", 131_072),
        ("openai/gpt-oss-120b", None),
        ("ollama/llama3", None),
        ("Qwen/Qwen3-8B", None),
    ],
)
def test_a_hosted_model_has_a_window_and_an_open_one_only_at_its_host(model, window):
    assert window_of(trial(model=model), Settings(), listed_window) == window


def test_the_table_is_read_without_litellm():
    code = "import sys; from runner.model_table import *; assert listed_window('gpt-5'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "litellm" not in loaded.stdout.split()
