"""Starts `vllm serve` on loopback, waits until it answers, and stops it."""

import asyncio
import os
import re
import signal
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from runner import janitor
from runner.agent.endpoint import Endpoint
from runner.agent.model import ServerDownError
from runner.batch.vllm import find_vllm
from store.records import UserError
from store.text import one_line

START_S = 3600
"""Long enough to download a model."""
_STOP_S = 20

_ERROR = re.compile(r"\b(?:\w*(?:Error|Exception)|error): .+")
# vLLM's last errors only point to the first.
_POINTS_ELSEWHERE = re.compile(r"See (root cause|stack trace)|\bEngineDeadError")
_LOG_TAIL = 200_000


@asynccontextmanager
async def serving(
    endpoint: Endpoint, command: Sequence[str], log: Path, died: Callable[[str], None]
) -> AsyncIterator[str]:
    """Gives the server's address. If the server ends by itself after that, `died` is told why."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = find_vllm()
    # vLLM builds kernels with tools that are installed beside it.
    path = os.pathsep.join([str(Path(program).resolve().parent), *os.get_exec_path()])
    with log.open("ab") as output:
        start = output.tell()
        process = await asyncio.create_subprocess_exec(
            *(program, *command[1:], "--port", str(port)),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={"VLLM_NO_USAGE_STATS": "1", "HF_HUB_DISABLE_TELEMETRY": "1", **os.environ, "PATH": path},
            start_new_session=True,
        )

    async def watch() -> None:
        died(_last_words(await process.wait(), log, start))

    with janitor.if_killed("sh", "-c", f"kill -s KILL -- -{process.pid}"):
        try:
            url = f"http://127.0.0.1:{port}/v1"
            await _until_ready(replace(endpoint, base_url=url), process, log)
            if process.returncode is not None:
                raise UserError(_last_words(process.returncode, log, start))
            watcher = asyncio.create_task(watch())
            try:
                yield url
            finally:
                watcher.cancel()
        finally:
            with suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, signal.SIGTERM)
                await asyncio.wait_for(process.wait(), _STOP_S)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)  # Its workers hold the GPU.
            await process.wait()


async def _until_ready(endpoint: Endpoint, process: asyncio.subprocess.Process, log: Path) -> None:
    from runner.agent.discovery import discover

    try:
        async with asyncio.timeout(START_S):
            while process.returncode is None:
                with suppress(ServerDownError):
                    await discover(endpoint)
                    return
                await asyncio.sleep(0.5)
    except TimeoutError:
        raise UserError(f"vllm serve did not answer within {START_S // 60} minutes. See {log}") from None


def _last_words(code: int, log: Path, start: int) -> str:
    """From the part of the log that this server wrote."""
    with log.open("rb") as file:
        file.seek(max(start, log.stat().st_size - _LOG_TAIL))
        text = file.read().decode(errors="replace").strip()
    causes = [error for error in _ERROR.findall(text) if not _POINTS_ELSEWHERE.search(error)]
    cause = causes[-1] if causes else text.rpartition("\n")[2]
    how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
    return f"vllm serve {how}: {one_line(cause, 600)}\nSee {log}"
