"""Copies of a sandbox's files, in which things can be run that the sandbox itself must not see."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol, runtime_checkable

from harbor.environments.base import BaseEnvironment

from runner.sandbox.core import Sandbox, SandboxError, SandboxLostError
from runner.sandbox.transfer import TRANSFER_LIMIT

type OpenCopy = Callable[[], AbstractAsyncContextManager[BaseEnvironment]]

# All that is a bubblewrap sandbox's own: its disks in memory, less what the host lends.
_OWN_FILES = r"""
set -o pipefail
exec 2>/dev/null
roots=() lent=(-false)
while read -r _ point kind options _; do
  if [[ $kind == tmpfs && $options == rw* && $point != /dev* ]]; then roots+=("$point")
  else lent+=(-o -path "$point"); fi
done < /proc/mounts
for link in /bin /sbin /lib /lib32 /lib64; do lent+=(-o -path $link); done
own() { find "${roots[@]}" -xdev \( "${lent[@]}" \) -prune -o -print0; }
"""
_PACK = _OWN_FILES + "own | tar --create --format=posix --sparse --null --no-recursion --files-from=- -f -"
_UNPACK = _OWN_FILES + (
    "own | sort -rz | xargs -0 rm -d -- || true\n"
    "tar --extract --same-permissions --no-same-owner --delay-directory-restore --directory / -f -"
)


@runtime_checkable
class Snapshots(Protocol):
    def snapshot(self) -> AbstractAsyncContextManager[OpenCopy | None]:
        """The files as they are now, without processes. None where a copy would lack some of them."""


async def pack(sandbox: Sandbox) -> bytes | None:
    """None where a file cannot be read, or all are too large together."""
    try:
        done = await sandbox.script(_PACK, limit=TRANSFER_LIMIT)
    except SandboxLostError:
        raise
    except SandboxError:
        return None
    return None if done.cut else done.output


async def unpack(sandbox: Sandbox, archive: bytes) -> None:
    await sandbox.script(_UNPACK, stdin=archive)
