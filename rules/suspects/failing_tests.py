"""What a failing test names, traced to the step that made, changed or removed it."""

import re
from collections.abc import Iterator

from rules.signals.named_paths import Failure, file_name
from rules.signals.run import Run
from rules.suspects.origins import Origins, WorkFile
from store.records import Clue

_PORT = re.compile(r"(?:localhost:|127\.0\.0\.1:|0\.0\.0\.0:|[Pp]ort[ =]|'-p', ')(\d{2,5})\b")
_QUOTED = re.compile(r"""(?<!\w)['"`]([\w./:@-][\w./:@ -]{2,58}[\w/])['"`](?!:)""")
_TESTED = re.compile(r"::test_+([a-z\d]+_\w+)")
_TEST_FILE = re.compile(r"(?:^|/)test_(\w+)\.py$")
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


def traced(run: Run, failure: Failure, origins: Origins, work: list[WorkFile]) -> Iterator[Clue]:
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
    for value in _values(failure):
        for path, writes in work:
            if write := next((w for w in writes if w.typed and _has_word(w.text, value)), None):
                yield clue(write.step, f"`{value}`", f"written here for `{file_name(path)}`")
                break
    if module := _TEST_FILE.search(failure.test.partition("::")[0]):
        for file in work:
            if file_name(file.path).partition(".")[0] == module[1]:
                yield clue(file.main.step, f"`{file_name(file.path)}` by its own file's name", file.main.deed)


def _values(failure: Failure) -> list[str]:
    """The longest first. A test is often named after the function that it tries."""
    # After a plus sign, pytest explains the assertion in the test's own words.
    values = _found(_QUOTED, failure.message.partition("\n+")[0]) + _TESTED.findall(failure.test)
    return sorted((value for value in values if value not in _EVERYWHERE), key=len, reverse=True)


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?!\w)", text))


def _found(pattern: re.Pattern[str], message: str) -> list[str]:
    return list(dict.fromkeys(pattern.findall(message)))[:_MOST_NAMES]


def _last_set(run: Run, port: str) -> int | None:
    """The last step that used the port as more than a client."""
    number = re.compile(rf"(?<![\w.]){port}\b")
    for call in reversed(run.calls):
        if call.acts and any(port in text for text in call.texts):
            own = [c.text + (c.heredoc or "") for c in call.commands if c.name not in _CLIENTS or c.heredoc]
            if any(map(number.search, own if call.command else call.texts)):
                return call.step.number
    return None


def _uninstalled(run: Run, package: str) -> int | None:
    for call in reversed(run.calls):
        for command in call.commands if "install" in (call.command or "") else ():
            if package in command.args and {"install", "uninstall"} & set(command.args):
                return call.step.number if "uninstall" in command.args else None
    return None
