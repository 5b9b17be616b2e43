"""The agent's way into its sandbox: `exec`, which every Harbor back end has, and nothing else.

Harbor needs bash in every image. Beyond that, these scripts keep to what GNU and BusyBox share.
"""

import re
import shlex
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Self

from harbor.environments.base import BaseEnvironment, ExecResult

from runner.agent import login
from runner.sandbox.core import SandboxLostError

SHOWN_BYTES = 16_000
"""Of a longer output the model is shown the start and the end."""
FLOOD_BYTES = 256 * 2**20
"""A command that prints more is stopped."""
_CHUNK_BYTES = 48_000
_UNPACKED_BYTES = 16 * 2**20
_GRACE_S = 60
_OPENS, _CLOSES = "<stepgrid-output>", "</stepgrid-output>"

# Output goes to a deleted file, not a pipe, so that a server left in the background neither holds the call
# open nor dies of SIGPIPE. The limits are kept here because back ends differ in what they do past theirs,
# and BusyBox's `timeout` spares a command's children. `set -m` gives each job a process group.
_LIMITED = """\
out=$(mktemp 2>/dev/null || mktemp -p /dev/shm) || exit
exec 3>>"$out" 4<"$out" && rm "$out" || exit
exec 2>/dev/null
set -m
BASH_ENV=/dev/fd/5 bash -c {command} 5< <(printf %s "$STEPGRID_LOGIN") </dev/null >&3 2>&3 3>&- 4>&- &
job=$!
(
  exec 5<> <(:)
  pause() {{ read -t .2 -u 5; }}
  for ((tick = 0, why = 124; tick < 5 * {seconds} && SECONDS <= {seconds}; tick++)); do
    pause
    (($(stat -Lc %s /dev/fd/4) > {flood})) && why=125 && break
  done
  trap '' TERM
  kill -- -$job
  for ((tick = 0; tick < 10; tick++)); do kill -0 -- -$job && pause; done
  kill -KILL -- -$job
  exit $why
) </dev/null >/dev/null &
guard=$!
set +m
wait $job
code=$?
kill $guard
wait $guard
why=$?
size=$(stat -Lc %s /dev/fd/4)
if ((size <= 2 * {half})); then head -c $size <&4; else
  head -c {half} <&4; printf '\\n[%d bytes left out]\\n' $((size - 2 * {half})); tail -c {half} <&4
fi
((why == 125)) && printf '\\n[stopped: too much output]'
((why == 124)) && printf '\\n[stopped after %d s]' {seconds} && code=124
(exit $code)"""


@dataclass(slots=True)
class Ran:
    output: str
    exit_code: int


@dataclass(slots=True)
class SandboxShell:
    environment: BaseEnvironment
    seconds: int
    """The longest that one command may take."""
    login: str = ""
    """A script that sets up what the image's login shell does."""

    @classmethod
    async def start(cls, environment: BaseEnvironment, seconds: int) -> Self:
        """Log in once: that can take seconds, and print a banner."""
        shell = cls(environment, seconds)
        shell.login = login.setup_script(await shell.fetch(login.PROBE) or b"")
        return shell

    async def run(self, command: str, logged_in: bool = False) -> Ran:
        script = _LIMITED.format(
            command=shlex.quote(command), seconds=self.seconds, half=SHOWN_BYTES // 2, flood=FLOOD_BYTES
        )
        setup = f"exec 5<&-; unset BASH_ENV STEPGRID_LOGIN\n{self.login if logged_in else ''}"
        return await self._exec(script, env={"STEPGRID_LOGIN": setup})

    async def fetch(self, script: str, cwd: str | None = None) -> bytes | None:
        """The exact bytes that a script of ours prints. None where it fails or prints too much."""
        ran = await self._exec(f"set -o pipefail; {{ {script}\n}} 2>/dev/null | gzip -1 | base64", cwd)
        if ran.exit_code:
            return None
        unpacker = zlib.decompressobj(wbits=31)
        try:
            content = unpacker.decompress(b64decode(ran.output), _UNPACKED_BYTES)
        except (ValueError, zlib.error):
            return None
        return content if unpacker.eof else None

    async def write(self, path: str, content: bytes) -> Ran:
        """Unlike an upload, this acts as the agent's own user, and keeps the file's mode and links."""
        name = shlex.quote(path)
        for start in range(0, len(content) or 1, _CHUNK_BYTES):
            put = f"{printed(content[start : start + _CHUNK_BYTES])} {'>>' if start else '>'} {name}"
            ran = await self.run(f'mkdir -p -- "$(dirname -- {name})" && {put}')
            if ran.exit_code:
                break
        return ran

    async def check_alive(self) -> None:
        """Raises SandboxLostError. Docker reports a dead container as a command that failed."""
        done = await self._ask("true", "/")
        if done.return_code:
            raise SandboxLostError(f"The sandbox was lost: {_said(done).strip() or 'it runs no command'}")

    async def _exec(self, script: str, cwd: str | None = None, env: dict[str, str] | None = None) -> Ran:
        """The marks show that the script ran to its end, and part its output from the back end's own."""
        marked = f"printf '{_OPENS}'\n{script}\ncode=$?; printf '{_CLOSES}'; exit $code"
        done = await self._ask(marked, cwd, env)
        if whole := re.search(f"{_OPENS}(.*){_CLOSES}", done.stdout or "", re.S):
            return Ran(whole[1], done.return_code)
        await self.check_alive()
        # The agent killed its own shell, or deleted the folder that it starts in.
        return Ran(_said(done).replace(_OPENS, "", 1), done.return_code or 1)

    async def _ask(self, script: str, cwd: str | None, env: dict[str, str] | None = None) -> ExecResult:
        try:
            return await self.environment.exec(script, cwd=cwd, env=env, timeout_sec=self.seconds + _GRACE_S)
        except Exception as error:
            # Each back end has errors of its own, and Harbor would score a run that ends in an unknown one.
            raise SandboxLostError(f"The sandbox stopped answering: {error}") from error


def _said(done: ExecResult) -> str:
    return (done.stdout or "") + (done.stderr or "")


def printed(content: bytes) -> str:
    """A command that prints these bytes."""
    return f"printf %s '{b64encode(content).decode()}' | base64 -d"
