"""One long-lived sandbox: start it, run commands in it, stop it. Its files live in memory and end with it."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from runner.sandbox.bubblewrap import PYTHON, find_bubblewrap

STORAGE_MB = 4096
OUTPUT_LIMIT = 16 << 20
BASE_ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LANG": "C.UTF-8",
}

_SUPERVISOR = Path(__file__).with_name("supervisor.py").read_text()
# Read from stdin, so that the supervisor's source stays out of an agent's `ps`.
_LOADER = "import os;s=b''\nwhile len(s)<{size}:s+=os.read(0,{size}-len(s)) or os._exit(1)\nexec(s)"
_FURNISH = r"""
printf 'root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n' > /etc/passwd
printf 'root:x:0:\nnogroup:x:65534:\n' > /etc/group
printf '127.0.0.1 localhost sandbox\n::1 localhost\n' > /etc/hosts
mkdir -p /usr/local/bin /usr/local/lib /usr/local/share || true
chmod 1777 /tmp /var/tmp
"""


class SandboxError(RuntimeError):
    """Something that we asked of the sandbox failed."""


class SandboxLostError(SandboxError):
    """The sandbox did not start, or ended before it was stopped."""


class CommandTimeoutError(RuntimeError):
    """Worded as Harbor's Docker back end words it, which agents rely on."""


@dataclass(frozen=True, slots=True)
class Done:
    code: int
    output: bytes
    """Stdout and stderr together."""
    cut: bool
    """The middle of the output was over the limit and is left out."""

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


class Sandbox:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._requests, self._answers, self._complaints = process.stdin, process.stdout, process.stderr
        self._numbers = count()
        self._waiting: dict[int, asyncio.Future[Done | None]] = {}
        self._listener = asyncio.create_task(self._listen())

    @classmethod
    async def start(
        cls, storage_mb: int = STORAGE_MB, hidden: Iterable[Path] = (), memory_mb: int | None = None
    ) -> Self:
        """`hidden` names folders to cover should they lie under /usr. /dev/shm gets half of `memory_mb`."""
        bubblewrap = find_bubblewrap()
        source = _SUPERVISOR.encode()
        sandbox = cls(
            await asyncio.create_subprocess_exec(
                *bubblewrap.command(storage_mb, [Path.home(), *hidden], memory_mb and (memory_mb + 1) // 2),
                *(PYTHON, "-ISc", _LOADER.format(size=len(source))),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                env={"LANG": BASE_ENV["LANG"]},
                cwd="/",
                start_new_session=True,  # Ctrl-C is for the runner, which then stops its sandboxes in order.
            )
        )
        try:
            sandbox._requests.write(source)
            await sandbox.script(_FURNISH)
        except BaseException:
            await sandbox.stop()
            raise
        return sandbox

    async def run(
        self,
        argv: Sequence[str],
        *,
        cwd: str = "/",
        env: Mapping[str, str] = BASE_ENV,
        stdin: bytes = b"",
        timeout: float | None = None,
        limit: int = OUTPUT_LIMIT,
    ) -> Done:
        """Wait for the program, not for what it leaves running. A time-out or a cancellation kills it."""
        done: Done | None = None
        if not self._listener.done():
            number = next(self._numbers)
            answer = self._waiting[number] = asyncio.get_running_loop().create_future()
            self._send({"number": number, "argv": argv, "cwd": cwd, "env": dict(env), "limit": limit}, stdin)
            try:
                done = await asyncio.wait_for(answer, timeout)
            except TimeoutError:
                raise CommandTimeoutError(f"Command timed out after {timeout or 0} seconds") from None
            finally:
                del self._waiting[number]
                if answer.cancelled():
                    self._send({"number": number})
        if done is None:
            raise SandboxLostError(f"The sandbox was lost: {await asyncio.shield(self._listener)}")
        return done

    async def script(self, text: str, *arguments: str, stdin: bytes = b"", limit: int = OUTPUT_LIMIT) -> Done:
        """Run a script of our own, with the host's read-only programs alone, and insist that it works."""
        argv = ["bash", "-ec", text, "sandbox", *arguments]
        done = await self.run(argv, env={"PATH": "/usr/bin:/bin"}, stdin=stdin, limit=limit)
        if done.code:
            raise SandboxError(done.text[-500:].strip() or f"exit code {done.code}")
        return done

    def limit_memory(self, memory_mb: int) -> None:
        """From now on, whenever all processes together hold more, the largest is killed."""
        self._send({"memory": memory_mb << 20})

    async def stop(self) -> None:
        """When process 1 goes, the kernel kills the rest and frees the files."""
        self._requests.close()
        try:
            await asyncio.wait_for(self._process.wait(), 5)
        except TimeoutError:
            self._process.kill()
        await self._listener

    def _send(self, header: Mapping[str, object], data: bytes = b"") -> None:
        if not self._requests.is_closing():
            self._requests.write(json.dumps({**header, "size": len(data)}).encode() + b"\n" + data)

    async def _listen(self) -> str:
        """Hand out answers until the sandbox ends, and return its last words."""
        with suppress(EOFError):
            while True:
                header = json.loads(await self._answers.readuntil())
                output = await self._answers.readexactly(header["size"])
                if (answer := self._waiting.get(header["number"])) and not answer.done():
                    answer.set_result(Done(header["code"], output, header["cut"]))
        last_words = (await self._complaints.read()).decode(errors="replace").strip().splitlines()
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result(None)
        return last_words[-1] if last_words else "its first process ended"
