"""Starts `vllm serve` on loopback, waits until it answers, and stops it."""

import asyncio
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from runner.agent.endpoint import Endpoint
from runner.agent.model import ServerDownError
from runner.batch import janitor
from store.records import UserError
from store.text import one_line

START_S = 3600
"""Long enough to download a model."""
_STOP_S = 20

# The first entry found in a model's name gives its parser of tool calls and its parser of reasoning.
_PARSERS = {
    "qwen3-coder": ("qwen3_coder", None),
    "qwen3.5": ("qwen3_coder", "qwen3"),
    "instruct-2507": ("hermes", None),
    "qwen3": ("hermes", "qwen3"),
    "qwen2.5": ("hermes", None),
    "hermes": ("hermes", None),
    "granite-4": ("hermes", None),
    "llama-3": ("llama3_json", None),
    "mistral": ("mistral", None),
}


def vllm_command(endpoint: Endpoint, arguments: Sequence[str], *, tools: bool) -> list[str]:
    """All but the port. The user's arguments come last, so they win."""
    calls, reasoning = next(
        (_PARSERS[key] for key in _PARSERS if key in endpoint.model.lower()), (None, None)
    )
    given = {argument.partition("=")[0].replace("_", "-") for argument in arguments}
    if given & {"--host", "--port", "--api-key", "--served-model-name"}:
        raise UserError("--serve sets the server's host, port, key and model name by itself.")
    if tools and not calls and "--tool-call-parser" not in given:
        raise UserError(
            f"vLLM needs a tool parser for {endpoint.model}: add --serve-args '--tool-call-parser NAME'."
        )
    command = ["vllm", "serve", endpoint.model, "--host", "127.0.0.1"]
    if tools:
        command += ["--enable-auto-tool-choice", *(["--tool-call-parser", calls] if calls else [])]
    if reasoning:
        command += ["--reasoning-parser", reasoning]
    if endpoint.context_window:
        command += ["--max-model-len", str(endpoint.context_window)]
    return [*command, *arguments]


def find_vllm() -> str:
    found = shutil.which("vllm") or shutil.which("vllm", path=Path(sys.executable).parent)
    if not found:
        raise UserError(
            "--serve needs vLLM: `runner doctor` says how to add it. Or name a server with --base-url."
        )
    return found


@asynccontextmanager
async def serving(endpoint: Endpoint, command: Sequence[str], log: Path) -> AsyncIterator[str]:
    """Gives the server's address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Batch invariance makes greedy decoding repeat under concurrency, at a cost in speed.
    greedy = {"VLLM_BATCH_INVARIANT": "1"} if endpoint.sampling.temperature == 0 else {}
    with log.open("ab") as output:
        process = await asyncio.create_subprocess_exec(
            *(find_vllm(), *command[1:], "--port", str(port)),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={"VLLM_NO_USAGE_STATS": "1", "HF_HUB_DISABLE_TELEMETRY": "1", **greedy, **os.environ},
            start_new_session=True,
        )
    with janitor.if_killed("sh", "-c", f"kill -s KILL -- -{process.pid}"):
        try:
            url = f"http://127.0.0.1:{port}/v1"
            await _until_ready(replace(endpoint, base_url=url), process, log)
            yield url
        finally:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, signal.SIGTERM)
                await asyncio.wait_for(process.wait(), _STOP_S)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # Its workers hold the GPU.
            await process.wait()


async def _until_ready(endpoint: Endpoint, process: asyncio.subprocess.Process, log: Path) -> None:
    from runner.agent.served import discover

    try:
        async with asyncio.timeout(START_S):
            while process.returncode is None:
                with suppress(ServerDownError):
                    await discover(endpoint)
                    return
                await asyncio.sleep(0.5)
    except TimeoutError:
        raise UserError(f"vllm serve did not answer within {START_S // 60} minutes. See {log}") from None
    last = log.read_text(errors="replace").strip().rpartition("\n")[2]
    raise UserError(f"vllm serve ended with code {process.returncode}: {one_line(last)}\nSee {log}")
