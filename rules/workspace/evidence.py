"""What a shell call's result says about each of its commands.

An exit code speaks only for the last ones. But file commands complain when they fail, so where their
errors would have shown, silence means success.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import islice

from rules.shell import Command, Nest
from store.records import Call, Status

_EXPANDED = "$"
"""Stands among the peers for any redirect whose target the shell expanded."""
_SHELL = "sh"
"""How bash, dash and zsh all end."""
_MAX_COMPLAINTS = 100
_FATAL = re.compile(
    r"syntax error|unexpected eof|unbound variable|bad substitution|parameter n", re.IGNORECASE
)
_CUT = ("truncated", "omitted", "elided", "too long")
_UNFINISHED = ("timed out", "timeout", "still running", "background", "session id", "interrupted")
_ENDS_SHELL = ("exit", "return", "exec", "trap", "logout")


class Evidence:
    def __init__(
        self,
        call: Call,
        output: str | None,
        commands: list[Command],
        sharing: list[Command],
        detached: bool = False,
    ) -> None:
        """`sharing` holds all the commands whose complaints may be in this output."""
        self._output, self._several, self._sharing = output, len(commands) > 1, sharing
        self._messages: dict[str, str] = {}
        self.detached = detached
        self.started_program = False
        self.stalled = ""
        """Why the commands from here on may not have run yet."""
        code = call.exit_code
        if call.on_screen:
            self.unfinished = True
        elif code is None:
            ends = ((output or "")[:300] + (output or "")[-300:]).lower()
            self.unfinished = self.detached or any(words in ends for words in _UNFINISHED)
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
        return self.status is not True and bool(_FATAL.search(self._said(_SHELL)))

    def succeeded(self, command: Command, operands: list[str], hint: bool | None, quiet: bool) -> bool | None:
        """`hint` is what the exit code says about this command; `quiet`, that its errors go elsewhere."""
        if hint is not None:
            return hint
        said = self._said(command.name)
        if said and self._peers[command.name] == 1:
            named = set(re.split(r"[\s'‘’\":]+", said))
            if said.startswith((": command not found", ": not found")) or not named.isdisjoint(operands):
                return False
        if said or any(self._said(wrapper) for wrapper in command.wrappers):
            return None
        return None if quiet or self._hidden() else True

    def opened(self, target: str, hint: bool | None, quiet: bool) -> bool | None:
        """Whether the shell could open a redirect's target."""
        if hint:
            return True
        if f" {target}:" in self._said(_SHELL) or f": {target}\n" in self._said(_SHELL):
            return False if self._peers[target] == 1 and not self._peers[_EXPANDED] else None
        return None if quiet or self._hidden() else True

    def _said(self, name: str) -> str:
        """The messages that start with this name, one a line."""
        if name not in self._messages:
            found = list(islice(_complaint(name).finditer(self._output or ""), _MAX_COMPLAINTS))
            self._blind |= len(found) == _MAX_COMPLAINTS
            self._messages[name] = "".join(f": {match[1]}\n" for match in found)
        return self._messages[name]

    def _hidden(self) -> bool:
        """Complaints may be missing from the output."""
        return self._blind or self._cut

    @cached_property
    def _cut(self) -> bool:
        return self._several and any(word in (self._output or "") for word in _CUT)

    @cached_property
    def _peers(self) -> Counter[str]:
        """How many of the commands have each name, and how many redirects each target."""
        repeated = self._sharing + [command for command in self._sharing if Nest.LOOP in command.within]
        targets = [r.target for command in repeated for r in command.redirects if r.body is None]
        names = [command.name for command in repeated]
        return Counter(names + [word.text if word.literal else _EXPANDED for word in targets])


@lru_cache(maxsize=64)
def _complaint(name: str) -> re.Pattern[str]:
    # The name comes first, and the look back after it, since a literal start is found far more quickly.
    boundary = r"(?<!\.sh: )" if name == _SHELL else rf"(?<!\w{name}: )"
    return re.compile(rf"{name}: {boundary}([^\n]{{0,400}})")
