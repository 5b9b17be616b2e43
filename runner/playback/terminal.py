"""A terminal in a sandbox, for the agents that type. `script` gives it, which more images have than tmux."""

import math
import re
from dataclasses import dataclass
from typing import Self

from runner.agent.shell import SandboxShell
from runner.playback.probe import SCRATCH

# Terminus sends through tmux, which takes these words for keys where they stand alone.
_KEYS = {
    "Enter": "\r", "Escape": "\x1b", "Tab": "\t", "Space": " ", "BSpace": "\x7f", "DC": "\x1b[3~",
    "Up": "\x1b[A", "Down": "\x1b[B", "Right": "\x1b[C", "Left": "\x1b[D", "Home": "\x1b[H", "End": "\x1b[F",
    "PageUp": "\x1b[5~", "PageDown": "\x1b[6~",
}  # fmt: skip
_CONTROL = re.compile(r"(?:C-|\^)([A-Za-z@\[\\\]^_])")

_START = f"""
cd {SCRATCH} && rm -f keys && mkfifo keys && cd - || exit
set -m
inside='echo $$ $PPID > {SCRATCH}/terminal; stty rows 40 cols 160; exec bash --login -i'
export TERM=xterm-256color HISTFILE=/dev/null
if command -v script; then SHELL=$BASH script -qfc "$inside" /dev/null 0<>{SCRATCH}/keys &>/dev/null &
else bash -c "$inside" 0<>{SCRATCH}/keys &>/dev/null & fi
until [ -s {SCRATCH}/terminal ]; do sleep .02; done
"""
# The shell waits for keys when none is on its way, and it sleeps with nothing else in the foreground.
_SETTLE = f"""
exec 6<>{SCRATCH}/keys 7<> <(:)
read shell parent < {SCRATCH}/terminal
idle() {{
  read -t 0 -u 6 && return 1
  for file in /proc/[0-9]*/stat; do
    read -r line < $file || continue
    set -- ${{line%% *}} ${{line##*) }}
    if (($1 == shell || $1 == parent)); then [[ $2 == [SZ] ]] || return 1
    elif [[ $2 != Z ]] && (($7 < 0 ? $3 == shell : $5 == shell && $4 == $7)); then return 1; fi
  done
  return 0
}}
for ((calm = 0; calm < 3 && SECONDS < seconds; )); do
  read -t .03 -u 7
  idle 2>/dev/null && ((++calm)) || calm=0
done
"""


@dataclass(frozen=True, slots=True)
class Terminal:
    shell: SandboxShell
    pids: frozenset[str]

    @classmethod
    async def start(cls, shell: SandboxShell) -> Self:
        await shell.run(_START)
        terminal = cls(shell, frozenset((await shell.run(f"cat {SCRATCH}/terminal")).output.split()))
        await terminal.settle(shell.seconds)
        return terminal

    async def type(self, keys: str) -> None:
        await self.shell.write(f"{SCRATCH}/typed", as_typed(keys).encode(errors="replace"))
        await self.shell.run(f"cat {SCRATCH}/typed 1<>{SCRATCH}/keys")

    async def settle(self, seconds: float) -> None:
        """Wait for the prompt, but no longer than this."""
        await self.shell.run(f"seconds={math.ceil(seconds) + 1}\n{_SETTLE}")


def as_typed(keys: str) -> str:
    if control := _CONTROL.fullmatch(keys):
        return chr(ord(control[1].upper()) & 0x1F)
    return _KEYS.get(keys, keys)
