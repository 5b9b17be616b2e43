"""vLLM: where it is installed, and the command that serves a model."""

import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_data_path

from runner.bundled import PYPROJECT
from store.records import UserError

# The first pattern found in a model's name gives its parser of tool calls and its parser of reasoning.
# They are from vLLM's features/tool_calling.md and features/reasoning_outputs.md. A model that is trained
# on top of another comes before it. A family has no tool parser here if it also needs a chat template.
_PARSERS: list[tuple[str, str | None, str | None]] = [
    (r"deepseek-r1", None, "deepseek_r1"),
    (r"deepseek-v3\.2(?!-exp)", "deepseek_v32", "deepseek_v3"),
    (r"deepseek-v3\.1", None, "deepseek_v3"),
    (r"deepseek-v4(?!\.\d)", "deepseek_v4", "deepseek_v4"),
    (r"hermes-[23]", "hermes", None),
    (r"nemotron-3", "qwen3_coder", "nemotron_v3"),
    (r"nemotron", None, None),
    (r"qwen3-coder", "qwen3_xml", None),
    (r"qwen3\.\d.*instruct", "qwen3_xml", None),
    (r"qwen3\.\d", "qwen3_xml", "qwen3"),
    (r"qwen3.*instruct", "hermes", None),
    (r"qwen3", "hermes", "qwen3"),
    (r"qwq", "hermes", "deepseek_r1"),
    (r"qwen2\.5", "hermes", None),
    (r"gpt-oss", "openai", "openai_gptoss"),
    (r"glm-4\.[56]", "glm45", "glm45"),
    (r"glm-(4\.7|5)", "glm47", "glm45"),
    (r"granite-4\.[01]", "granite4", None),
    (r"granite-4\.2", "qwen3_coder", "granite_thinking_parser"),
    (r"granite-3\.[1-3]", "granite", None),
    (r"gemma-4", "gemma4", "gemma4"),
    (r"kimi-k2(-thinking|\.\d)", "kimi_k2", "kimi_k2"),
    (r"kimi-k2", "kimi_k2", None),
    (r"kimi-k3", "kimi_k3", "kimi_k3"),
    (r"minimax-m2", "minimax_m2", "minimax_m2"),
    (r"minimax-m3", "minimax_m3", "minimax_m3"),
    (r"olmo-3.*think", "olmo3", "olmo3"),
    (r"olmo-3", "olmo3", None),
    (r"llama-?4", "llama4_pythonic", None),
    (r"llama-?3\.[1-3]", "llama3_json", None),
    (r"magistral|ministral.*reasoning", "mistral", "mistral"),
    (r"(mi[sx]|minis|devs)tral", "mistral", None),
]


def vllm_command(model: str, window: int | None, arguments: Sequence[str], *, tools: bool) -> list[str]:
    """All but the port. The user's arguments come last, so they win."""
    calls, reasoning = _parsers(model)
    given = {argument.partition("=")[0].replace("_", "-") for argument in arguments}
    if given & {"--host", "--port", "--api-key", "--served-model-name"}:
        raise UserError("--serve sets the server's host, port, key and model name by itself.")
    if "--hf-token" in given:
        raise UserError("The server's command is shown and logged. Put the token in HF_TOKEN instead.")
    if tools and not calls and "--tool-call-parser" not in given:
        raise UserError(f"vLLM needs a tool parser for {model}: add --serve-args '--tool-call-parser NAME'.")
    command = ["vllm", "serve", model, "--host", "127.0.0.1"]
    if tools:
        command.append("--enable-auto-tool-choice")
    ours = {"--tool-call-parser": tools and calls, "--reasoning-parser": reasoning, "--max-model-len": window}
    for flag, value in ours.items():
        if value and flag not in given:
            command += [flag, str(value)]
    return [*command, *arguments]


def _parsers(model: str) -> tuple[str | None, str | None]:
    """The last part of a name counts first: the folders above a checkpoint may be named for another model."""
    for part in reversed(model.lower().replace("_", "-").split("/")):
        for pattern, calls, reasoning in _PARSERS:
            if re.search(pattern, part):
                return calls, reasoning
    return None, None


def _environment() -> Path:
    """vLLM and Harbor need different versions of FastAPI, so vLLM has a virtual environment of its own."""
    return user_data_path("stepgrid") / "vllm"


def find_vllm() -> str:
    if found := shutil.which("vllm", path=_environment() / "bin") or shutil.which("vllm"):
        return found
    raise UserError("--serve needs vLLM, which `runner install-vllm` installs apart from stepgrid.")


def install_vllm() -> Path:
    """Install or upgrade the dependency group. The installers' own output goes to stderr."""
    group = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["dependency-groups"]["vllm"]
    folder = _environment()
    python = str(folder / "bin" / "python")
    if shutil.which("uv"):
        create = ["uv", "venv", "--allow-existing", "--python", sys.executable, str(folder)]
        install = ["uv", "pip", "install", "--python", python]
    else:
        create, install = [sys.executable, "-m", "venv", str(folder)], [python, "-m", "pip", "install"]
    for command in create, [*install, "--upgrade", *group]:
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise UserError(f"vLLM could not be installed in {folder}. The cause is above.")
    return folder
