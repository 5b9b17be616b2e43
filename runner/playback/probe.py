"""A sandbox's state in brief: enough to tell that it changed, and whether a snapshot holds all of it."""

import secrets
from dataclasses import dataclass

from runner.agent.shell import SandboxShell

SCRATCH = "/dev/shm/.stepgrid"
"""Where playback keeps its own files. No snapshot holds it."""

# A folder's times are left out, since every temporary file moves them. BusyBox's find has no -printf, and its
# stat may know only whole seconds.
_PROBE = rf"""
roots=() skip=(-path /proc -o -path /sys -o -path /dev)
while read -r _ point _ options _; do
  case $point in /proc|/proc/*|/sys|/sys/*|/dev|/dev/*) continue; esac
  if [[ $options == rw* ]]; then roots+=("$point"); elif [[ $point != / ]]; then skip+=(-o -path "$point"); fi
done < /proc/mounts
if find / -maxdepth 0 -printf ''; then
  show=(-type d -printf '%p %m %U %G\n' -o -printf '%p %s %i %C@\n')
else
  show=(-type d -exec stat -c '%n %a %u %g' {{}} + -o -exec stat -c '%n %s %i %z' {{}} +)
  [[ $(stat -c %z /proc/self) != *.000000000* ]] || sleep 1
fi
find "${{roots[@]:-/}}" -xdev \( "${{skip[@]}}" \) -prune -o "${{show[@]}}" | LC_ALL=C sort | cksum
{{ find /dev/shm -mindepth 1 -path {SCRATCH} -prune -o "${{show[@]}}"
  cat /etc/hosts /etc/resolv.conf; }} | cksum
read -r line < /proc/$$/stat; set -- ${{line##*) }}; session=$4
for file in /proc/[0-9]*/stat; do
  read -r line < $file || continue
  set -- ${{line##*) }}
  [[ $1 == Z || $4 == "$session" ]] || echo ${{line%% *}}
done
true"""


@dataclass(frozen=True, slots=True)
class State:
    files: str
    outside: str
    """Of the files that no snapshot holds."""
    pids: frozenset[str]


async def probe(shell: SandboxShell) -> State:
    lines = (await shell.fetch(_PROBE, "/") or b"").decode(errors="replace").splitlines()
    if len(lines) < 2 or not all(lines[:2]):
        # A state that cannot be seen is like no other, and may hold anything.
        return State(unknown := secrets.token_hex(), unknown, frozenset([unknown]))
    return State(lines[0], lines[1], frozenset(lines[2:]))
