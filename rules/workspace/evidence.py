"""What a shell call's result says about each of its commands.

An exit code speaks only for the last ones. But file commands complain when they fail, so where their
errors would have shown, silence means success.
"""

import re
from collections import Counter
from functools import cached_property

from rules.shell import Command
from store.records import Call, Status

_COMPLAINT = re.compile(
    r"\b(cp|mv|rm|mkdir|rmdir|touch|ln|cat|tee|sed|cd|pushd|echo|printf|chmod|sudo|timeout|bash|sh|dash|zsh)"
    r": (?=([^\n]{0,400}))"
)
EXPANDED = "$"
"""Stands among the peers for any redirect whose target the shell expanded."""
_SHELLS = ("bash", "sh", "dash", "zsh")
_MAX_COMPLAINTS = 100
_FATAL = re.compile(
    r"syntax error|unexpected eof|unbound variable|bad substitution|parameter n", re.IGNORECASE
)
_CUT = ("truncated", "omitted", "elided", "too long")
_UNFINISHED = re.compile(r"timed? ?out|still running|background|session id|interrupted", re.IGNORECASE)
_BACKGROUND_KEYS = ("run_in_background", "is_background", "background")
_ENDS_SHELL = ("exit", "return", "exec", "trap", "logout")


def peers_in(commands: list[Command]) -> Counter[str]:
    """How many commands have each name, and how many redirects each target."""
    targets = [r.target for command in commands for r in command.redirects if r.body is None]
    return Counter([c.name for c in commands] + [word.text if word.literal else EXPANDED for word in targets])


class Evidence:
    def __init__(self, call: Call, output: str | None, commands: list[Command], peers: Counter[str]) -> None:
        """`peers` are those of all the commands that share this output."""
        self._output, self._several, self._peers = output, len(commands) > 1, peers
        self.detached = any(call.arguments.get(key) is True for key in _BACKGROUND_KEYS)
        self.started_program = False
        code = call.exit_code
        if code is None:
            ends = (output or "")[:300] + (output or "")[-300:]
            self.unfinished = call.on_screen or self.detached or bool(_UNFINISHED.search(ends))
        else:
            self.unfinished = self.detached or not 0 <= code < 128 or code == 124
        self.status: bool | None = None
        """Whether the script's last command succeeded."""
        if call.status is Status.FAILED:
            self.status = None if self.unfinished else False
        elif call.status is Status.OK and not self.unfinished:
            self.status = None if any(command.name in _ENDS_SHELL for command in commands) else True
        self._blind = output is None and call.status is Status.FAILED

    @property
    def aborted(self) -> bool:
        """The shell itself gave up somewhere."""
        return self.status is not True and bool(_FATAL.search(self._shell_said))

    def succeeded(self, command: Command, operands: list[str], hint: bool | None, quiet: bool) -> bool | None:
        """`hint` is what the exit code says about this command; `quiet`, that its errors go elsewhere."""
        if hint is False:
            return False
        said = self._complaints.get(command.name, "")
        if said and not hint and self._peers[command.name] == 1:
            named = set(re.split(r"[\s'‘’\":]+", said))
            if said.startswith(("command not found", "not found")) or not named.isdisjoint(operands):
                return False
        if hint:
            return True
        if said or any(wrapper in self._complaints for wrapper in command.wrappers):
            return None
        return None if quiet or self._hidden else True

    def opened(self, target: str, hint: bool | None, quiet: bool) -> bool | None:
        """Whether the shell could open a redirect's target."""
        if hint:
            return True
        if f" {target}:" in self._shell_said or f": {target}\n" in self._shell_said:
            return False if self._peers[target] == 1 and not self._peers[EXPANDED] else None
        return None if quiet or self._hidden else True

    @cached_property
    def _found(self) -> list[tuple[str, str]]:
        found = _COMPLAINT.finditer(self._output or "")
        return [(match[1], match[2]) for match, _ in zip(found, range(_MAX_COMPLAINTS), strict=False)]

    @cached_property
    def _complaints(self) -> dict[str, str]:
        complaints: dict[str, str] = {}
        for name, message in self._found:
            complaints[name] = complaints.get(name, "") + message + "\n"
        return complaints

    @cached_property
    def _shell_said(self) -> str:
        return "".join(f": {message}\n" for name, message in self._found if name in _SHELLS)

    @cached_property
    def _hidden(self) -> bool:
        cut = self._several and any(word in (self._output or "") for word in _CUT)
        return cut or self._blind or len(self._found) == _MAX_COMPLAINTS
