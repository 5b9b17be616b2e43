"""The files that the task asks the agent to make, and those that it gives to work from."""

import re
from functools import lru_cache
from typing import NamedTuple

from rules.signals.named_paths import file_name, paths_in, task_text
from rules.signals.run import Run

PROGRAM_FILE = re.compile(
    r"\.(?:py|pyx|[cm]?js|[jt]sx?|c|cc|cpp|cxx|h|hpp|rs|go|java|kt|scala|cs|rb|php|pl|lua|[rR]|jl|ml|hs|swift"
    r"|exs?|sh|bash|scm|lisp|vim|sql|sparql|f|f90|cu|asm|zig)$"
)
_STOP = re.compile(r" (?<=\D[.!?] )(?=[A-Z])")
_EXTENSION = re.compile(r"\.[A-Za-z]")
_DOUBT = re.compile(r"(?i)\b(?:not|never|if|I)\b")
_ITEM = re.compile(r"\s*(?:[-*]|\d+[.)]) ")
_MAKE = re.compile(
    r"(?i)\b(?:write|written|saved?|create|produce|generate|store|put|place|leave|output|export|implement|submit)\b"
)
_LIST_OF_FILES = re.compile(rf"{_MAKE.pattern}(?: \w+){{0,3}} (?:files|outputs|deliverables)\W*$")
_READ_FROM = re.compile(r"(?i)\b(?:from|using|reads?|given|provided|input|contains?|holds?|located)\b")
_CHANGE = re.compile(
    r"(?i)\b(?:in.place|modif|edit|fix|updat|chang|remov|delet|mov|renam|replac|repair|sort|clean|overwrit|format)"
)
# What follows one of these is something to work from.
_GIVEN = re.compile(
    r"(?i)\b(?:from|us(?:e|es|ing)|reads?|given|provided|located|see|like|e\.g|example|takes?|loads?|input"
    r"|exist\w*|run|against|if|not|never|for|with|of|by|on|that|which|you can|I have)\b|I've"
)
_INTO = re.compile(r"(?i)\b(?:to|into|as|at|called|named)(?: (?:a|the|new|file|path|called|named))*\W*$")


class _Mention(NamedTuple):
    sentence: str
    paths: list[str]
    listed: bool
    """It is an item in a list of the files to make."""


def asked_files(run: Run) -> dict[str, str]:
    """Each with the sentence that asks for it."""
    return _asked_in(run.once(task_text))


def asked_names(run: Run) -> set[str]:
    return set(map(file_name, run.once(asked_files)))


def input_files(run: Run) -> set[str]:
    """The names of the data files that the task gives to work from, and nowhere says to change."""
    return _given_in(run.once(task_text)) - run.once(asked_names)


# Many trials share a task.
@lru_cache(maxsize=128)
def _asked_in(task: str) -> dict[str, str]:
    asked: dict[str, str] = {}
    for sentence, paths, listed in _mentions(task):
        for path in paths:
            before, *after = _MAKE.split(sentence.partition(path)[0])
            if not (after or listed) or _DOUBT.search(before):
                continue
            between = after[-1] if after else before
            if _INTO.search(between) or not _GIVEN.search(between):
                asked.setdefault(path, sentence)
    return asked


@lru_cache(maxsize=128)
def _given_in(task: str) -> set[str]:
    read, changed = set[str](), set[str]()
    for sentence, paths, _ in _mentions(task):
        if _CHANGE.search(sentence):
            changed.update(map(file_name, paths))
        elif _READ_FROM.search(sentence) or _MAKE.search(sentence):
            read.update(map(file_name, paths))
    return {name for name in read - changed if not PROGRAM_FILE.search(name)}


@lru_cache(maxsize=128)
def _mentions(task: str) -> list[_Mention]:
    """The sentences that name a file."""
    mentions, listing = [], False
    for line in map(str.strip, task.splitlines()):
        for sentence in _STOP.split(line) if "." in line and _EXTENSION.search(line) else []:
            paths = [path for path in paths_in(sentence[:1000]) if "." in file_name(path)]
            if paths:
                mentions.append(_Mention(sentence[:1000], paths, listing and bool(_ITEM.match(line))))
        if line.endswith(":") and not _ITEM.match(line):
            listing = bool(_LIST_OF_FILES.search(line[-100:]))
    return mentions
