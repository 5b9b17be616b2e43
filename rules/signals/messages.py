"""The verifier's messages and the tools' errors, in a form in which two trials can share them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rules.quoting import clipped
from store.records import ErrorLine, Status, Trial

_ENDS = 600
"""An error stands near the start or the end of an output."""
_MOST_CALLS = 40
_FEWEST_WORDS = 3
_ERROR = re.compile(
    r"error|exception|fail|fatal|denied|refus|blocked|not found|no such|cannot|can't|could not|unable|invalid"
    r"|timed out|fault|killed|mismatch|expected|missing"
)
_NOISE = ("warning", "w: ", "traceback", 'file "', "note:", "hint:", "=", "raise ", "command not found")
_PREFIX = re.compile(r"^(?:E +|AssertionError: |Failed: |(?:/\S+/)?(?:ba|da|z)?sh: (?:(?:line )?\d+: )?)+")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TOKEN = re.compile(r"[\w~/.+@%-]+(?:://[^\s'\"]+)?")
_FILE = re.compile(r"/|\w\.[a-zA-Z]\w{0,4}$")
_NUMBER_OR_ID = re.compile(r"^[^A-Za-z]*\d|\d{3}|_\d+$|\d[A-Za-z]+\d")
_TALLY = re.compile(r"\d (?:tests? )?(?:failed|passed)(?! to)")
_WORD = re.compile(r"(?<![<\w])[^\W\d]{2,}")


def messages_of(trial: Trial) -> list[ErrorLine]:
    """Each pattern once, where it first came."""
    found: dict[tuple[str, str], ErrorLine] = {}
    for source, step, line in _lines(trial):
        pattern = pattern_of(line)
        if source == "tool" or len(_WORD.findall(pattern)) >= _FEWEST_WORDS:
            found.setdefault((source, pattern), ErrorLine(source, pattern, step, clipped(line)))
    return list(found.values())


@lru_cache(maxsize=1024)
def pattern_of(line: str) -> str:
    """The line without its paths, numbers and ids."""
    line = _PREFIX.sub("", " ".join(_COLOUR.sub("", clipped(line)).split()))
    return _TOKEN.sub(_general, line).replace("[Errno N] ", "")


def _general(match: re.Match[str]) -> str:
    token = match[0].rstrip(".")
    if token.isalpha():
        return match[0]
    stop = match[0][len(token) :]
    if _FILE.search(token):
        return "<path>" + stop
    return "N" + stop if _NUMBER_OR_ID.search(token) else match[0]


def _lines(trial: Trial) -> Iterator[tuple[str, int | None, str]]:
    failing = [test for test in trial.verifier.tests if test.status in ("failed", "error")]
    for line in dict.fromkeys(clipped(test.message).partition("\n")[0] for test in failing):
        # Without its values, a bare `assert a == b` says nothing.
        if not line.removeprefix("AssertionError: ").startswith("assert "):
            yield "verifier", None, line
    if not trial.verifier.tests and (line := _error_line(trial.verifier.output[-_ENDS:])):
        yield "verifier", None, line
    failed = [(step, call) for step in trial.steps for call in step.calls if call.status is Status.FAILED]
    for step, call in failed[-_MOST_CALLS:]:
        output = call.output or ""
        # With no exit code nothing ran, and all of the output is the tool's own word.
        own = clipped(output).partition("\n")[0] if call.exit_code is None and not call.on_screen else ""
        if line := own if own.count(" ") >= 2 else _error_line(output):
            yield "tool", step.number, line


def _error_line(output: str) -> str:
    """The last line that names an error."""
    for part in (output[-_ENDS:], output[:_ENDS]) if len(output) > _ENDS else (output,):
        for line in reversed(part.splitlines()):
            said = line.strip().lower()
            if (
                " " in said
                and _ERROR.search(said)
                and not said.startswith(_NOISE)
                and not _TALLY.search(said)
            ):
                return line
    return ""
