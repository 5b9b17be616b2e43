"""The agent's way into its sandbox: `exec`, which every Harbor back end has, and nothing else."""

import re
import shlex
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

from harbor.environments.base import BaseEnvironment, ExecResult

from runner.sandbox.core import SandboxLostError

SHOWN_BYTES = 16_000
"""Of a longer output the model is shown the start and the end."""
FLOOD_BYTES = 256 * 2**20
"""A command that prints more is stopped."""
_CHUNK_BYTES = 48_000
_UNPACKED_BYTES = 16 * 2**20
_GRACE_S = 60

# Output goes to a deleted file, not a pipe, so that a server left in the background neither holds the call
# open nor dies of SIGPIPE. The limits are kept here because back ends differ in what they do past theirs.
_LIMITED = """\
out=$(mktemp 2>/dev/null || mktemp -p /dev/shm) || exit
exec 3>>"$out" 4<"$out" 5<"$out" 6<"$out" && rm "$out" || exit
timeout -k 2 {seconds} bash -c {command} </dev/null >&3 2>&3 3>&- 4>&- 5>&- 6>&- &
job=$!
(n=0; while sleep .2; do ((n += $(wc -c <&6), n > {flood})) && kill $job; done) </dev/null &>/dev/null &
guard=$!
wait $job 2>/dev/null
code=$?
kill $guard 2>/dev/null
size=$(wc -c <&5)
if ((size <= 2 * {half})); then head -c $size <&4; else
  head -c {half} <&4; printf '\\n[%d bytes left out]\\n' $((size - 2 * {half})); tail -c {half} <&4
fi
((size > {flood})) && printf '\\n[stopped: too much output]'
((SECONDS >= {seconds} && (code == 124 || code == 137))) && printf '\\n[stopped after %d s]' {seconds}
exit $code"""


@dataclass(slots=True)
class Ran:
    output: str
    exit_code: int


@dataclass(slots=True)
class Shell:
    environment: BaseEnvironment
    seconds: int
    """The longest that one command may take."""

    async def run(self, command: str) -> Ran:
        script = _LIMITED.format(
            command=shlex.quote(command), seconds=self.seconds, half=SHOWN_BYTES // 2, flood=FLOOD_BYTES
        )
        done = await self._exec(script)
        return Ran((done.stdout or "") + (done.stderr or ""), done.return_code)

    async def fetch(self, script: str, cwd: str | None = None) -> bytes | None:
        """The exact bytes that a script of ours prints. None where it fails or prints too much."""
        packing = f"{{ {script}\n}} 2>/dev/null | gzip -1 | base64 -w0"
        done = await self._exec(f"set -o pipefail; printf '<<'; {packing} && printf '>>'", cwd)
        if not (packed := re.search(r"<<([A-Za-z0-9+/=]+)>>", done.stdout or "")):
            return None
        unpacker = zlib.decompressobj(wbits=31)
        try:
            content = unpacker.decompress(b64decode(packed[1]), _UNPACKED_BYTES)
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

    async def _exec(self, script: str, cwd: str | None = None) -> ExecResult:
        try:
            return await self.environment.exec(script, cwd=cwd, timeout_sec=self.seconds + _GRACE_S)
        except Exception as error:
            # Each back end has errors of its own, and Harbor would score a run that ends in an unknown one.
            raise SandboxLostError(f"The sandbox stopped answering: {error}") from error


def printed(content: bytes) -> str:
    """A command that prints these bytes."""
    return f"printf %s '{b64encode(content).decode()}' | base64 -d"
