"""What a failing test names, traced to the step that made, changed or removed it."""

import re
from collections.abc import Iterator

from rules.signals.named_paths import Failure, file_name
from rules.signals.run import Run
from rules.suspects.origins import Origins, Write
from store.records import Action, Clue

_PORT = re.compile(r"(?:localhost:|127\.0\.0\.1:|0\.0\.0\.0:|[Pp]ort[ =]|'-p', ')(\d{2,5})\b")
_QUOTED = re.compile(r"""(?<!\w)['"`]([\w./:@-][\w./:@ -]{2,58}[\w/])['"`]""")
_PACKAGE = re.compile(r"No module named '(\w+)")
_CLIENTS = (
    "curl",
    "wget",
    "nc",
    "ssh",
    "sshpass",
    "ss",
    "netstat",
    "lsof",
    "grep",
    "echo",
    "telnet",
    "sleep",
)
_EVERYWHERE = ("True", "False", "None", "true", "false", "null")
_MOST_NAMES = 8


def traced(run: Run, failure: Failure, origins: Origins, work: list[tuple[str, Write]]) -> Iterator[Clue]:
    """Files, then ports and packages, then values. `work` is what still stands of the agent's writing."""
    who = f"`{failure.test.rpartition('::')[2]}`" if failure.test else "the verifier"

    def clue(step: int, name: str, deed: str) -> Clue:
        return Clue(step, f"{who} names {name}, {deed}", test=failure.test or None)

    # A traceback ends where the error was raised.
    paths = failure.paths[::-1] if "Traceback" in failure.message else failure.paths
    for path in paths[:_MOST_NAMES]:
        if not failure.test.partition("::")[0].endswith(path):
            yield from (clue(write.step, f"`{path}`", write.deed) for write in origins.of(path)[:1])
    for port in _found(_PORT, failure.message):
        if step := _last_set(run, port):
            yield clue(step, f"port {port}", "last set up or stopped here")
    for package in _found(_PACKAGE, failure.message):
        if step := _uninstalled(run, package):
            yield clue(step, f"`{package}`", "uninstalled here")
    # After a plus sign, pytest explains the assertion in the test's own words.
    values = _found(_QUOTED, failure.message.partition("\n+")[0])
    for value in sorted((value for value in values if value not in _EVERYWHERE), key=len, reverse=True):
        whole = re.compile(rf"(?<!\w){re.escape(value)}(?!\w)")
        for path, write in work:
            if write.typed and value in write.text and whole.search(write.text):
                yield clue(write.step, f"`{value}`", f"written here for `{file_name(path)}`")
                break


def _found(pattern: re.Pattern[str], message: str) -> list[str]:
    return list(dict.fromkeys(pattern.findall(message)))[:_MOST_NAMES]


def _last_set(run: Run, port: str) -> int | None:
    """The last step that used the port as more than a client."""
    number = re.compile(rf"(?<![\w.]){port}\b")
    for move in reversed(run.moves):
        if move.action in (Action.WRITE, Action.EXECUTE) and any(port in text for text in move.texts):
            own = [c.text + (c.heredoc or "") for c in move.commands if c.name not in _CLIENTS or c.heredoc]
            if any(map(number.search, own if move.command else move.texts)):
                return move.step.number
    return None


def _uninstalled(run: Run, package: str) -> int | None:
    for move in reversed(run.moves):
        for command in move.commands if "install" in (move.command or "") else ():
            if package in command.args and {"install", "uninstall"} & set(command.args):
                return move.step.number if "uninstall" in command.args else None
    return None
