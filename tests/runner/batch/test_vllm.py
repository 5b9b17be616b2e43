import json
import os
from itertools import pairwise

import pytest

from runner.batch.vllm import find_vllm, install_vllm, vllm_command
from store.records import UserError


@pytest.mark.parametrize(
    ("model", "calls", "reasoning"),
    [
        ("ibm-granite/granite-4.0-350m", "granite4", None),
        ("ibm-granite/granite-4.2-8b", "qwen3_coder", "granite_thinking_parser"),
        ("Qwen/Qwen3-14B", "hermes", "qwen3"),
        ("Qwen/Qwen3-4B-Instruct-2507", "hermes", None),
        ("Qwen/Qwen3-Next-80B-A3B-Instruct", "hermes", None),
        ("Qwen/Qwen3-Coder-30B-A3B-Instruct", "qwen3_xml", None),
        ("Qwen/Qwen3.6-27B", "qwen3_xml", "qwen3"),
        ("openai/gpt-oss-20b", "openai", "openai_gptoss"),
        ("zai-org/GLM-4.6", "glm45", "glm45"),
        ("zai-org/GLM-4.7-Flash", "glm47", "glm45"),
        ("NousResearch/Hermes-3-Llama-3.1-8B", "hermes", None),
        ("meta-llama/Llama-3.1-8B-Instruct", "llama3_json", None),
        ("mistralai/Mistral-Small-3.2-24B-Instruct-2506", "mistral", None),
        ("/runs/against-qwen3/Devstral-Small-2507/step-9", "mistral", None),
    ],
)
def test_parsers_follow_the_models_family(model, calls, reasoning):
    command = vllm_command(model, None, [], tools=True)
    after = dict(pairwise(command))
    assert (after["--tool-call-parser"], after.get("--reasoning-parser")) == (calls, reasoning)


@pytest.mark.parametrize("model", ["new-model", "deepseek-ai/DeepSeek-R1-0528-Qwen3-8B"])
def test_an_unknown_model_needs_its_parser_named(model):
    with pytest.raises(UserError, match="--tool-call-parser"):
        vllm_command(model, None, [], tools=True)
    command = vllm_command(model, None, ["--tool-call-parser=x"], tools=True)
    assert "--enable-auto-tool-choice" in command and command[-1] == "--tool-call-parser=x"


def test_it_is_installed_apart_and_found_there(tmp_path, monkeypatch):
    """The installer is a stand-in that notes its arguments."""
    home = tmp_path / "stepgrid" / "vllm"
    (uv := tmp_path / "uv").write_text(
        f'#!/bin/sh\necho "$@" >> {json.dumps(str(tmp_path / "asked"))}\n'
        f'mkdir -p "{home}/bin"; cp "$0" "{home}/bin/vllm"\n'
    )
    uv.chmod(0o755)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    with pytest.raises(UserError, match="runner install-vllm"):
        find_vllm()
    install_vllm()
    assert (tmp_path / "asked").read_text().endswith(f"--python {home}/bin/python --upgrade vllm\n")
    assert find_vllm() == str(home / "bin" / "vllm")
