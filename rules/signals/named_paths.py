"""The paths that the task and the verifier's complaints name."""

import re
from functools import lru_cache
from itertools import chain, takewhile
from typing import NamedTuple

from rules.signals.run import Run
from store.records import Source

_WORD = re.compile(r"[\w./~+@:-]+")
_PATH = re.compile(
    r"(?:~?/[\w.+@-]+)+/?|(?=[\W\d]*[^\W\d].*\.)[\w./+@-]*[\w+]\.[A-Za-z]\w{0,9}(?:-wal|-journal)?"
)
_NO_PATH = re.compile(r"(?i)e\.g|i\.e|node\.js|.*\.(?:com|org|net|io|edu)(?:/.*)?|/[\d.]+|/\w")
_MARKED = re.compile(r"\nE  +(\S.*)")
_COMPLAINT = re.compile(r"error|fail|fatal|missing|not found|no such|not exist|mismatch|expected|refused")
_LONGEST = 4000
_TASK_EDGE = 20_000
_MOST_FAILURES = 30
_MOST_LINES = 60


class Failure(NamedTuple):
    test: str
    """Empty where the verifier's log does not tie the complaint to a test."""
    message: str
    paths: list[str]


def paths_in(text: str) -> list[str]:
    """Absolute paths, and names with an extension, each once and in order."""
    likely = " ".join([piece for piece in text.split() if "." in piece or "/" in piece])
    words = [word for word in _WORD.findall(likely) if len(word) < 200]
    return list(dict.fromkeys(chain.from_iterable(map(_paths_in_word, words))))


@lru_cache(maxsize=16_384)
def _paths_in_word(word: str) -> list[str]:
    names = [] if "://" in word else [part.rstrip(".") for part in word.split(":")]
    paths = (name for name in names if _PATH.fullmatch(name) and not _NO_PATH.fullmatch(name))
    return [path.removeprefix("./").rstrip("/") for path in paths]


_paths_in_task = lru_cache(maxsize=128)(paths_in)
"""Many trials share a task."""


def file_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def task_text(run: Run) -> str:
    """What the user said before the agent's first reply."""
    told = takewhile(lambda step: step.source is not Source.AGENT, run.trial.steps)
    text = "\n".join(step.message for step in told if step.source is Source.USER)
    # The middle of a very long task is data.
    return text if len(text) <= 2 * _TASK_EDGE else f"{text[:_TASK_EDGE]}\n{text[-_TASK_EDGE:]}"


def task_paths(run: Run) -> list[str]:
    return _paths_in_task(run.once(task_text))


def task_names(run: Run) -> set[str]:
    return set(map(file_name, run.once(task_paths)))


def failures(run: Run) -> list[Failure]:
    """Each failing test's message, or else the complaints at the end of the verifier's log."""
    verifier = run.trial.verifier
    failed = [test for test in verifier.tests if test.status in ("failed", "error")]
    said = [(test.name, test.message) for test in failed[:_MOST_FAILURES]]
    # pytest's summary cuts each message to the terminal's width.
    if not said or any(not message or message.endswith("...") for _, message in said):
        lines = _MARKED.findall(verifier.output)
        if not lines and (failed or not verifier.tests):
            end = verifier.output[-_LONGEST:].splitlines()
            lines = [line for line in end if _COMPLAINT.search(line.lower())]
        said += [("", line) for line in list(dict.fromkeys(lines))[:_MOST_LINES]]
    return [Failure(test, message[:_LONGEST], paths_in(message[:_LONGEST])) for test, message in said]
