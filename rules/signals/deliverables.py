"""The files that the task asks the agent to make, and those that it gives to work from."""

import re

from rules.signals.named_paths import file_name, paths_in, task_text
from rules.signals.run import Run

PROGRAM_FILE = re.compile(
    r"\.(?:py|pyx|[cm]?js|[jt]sx?|c|cc|cpp|cxx|h|hpp|rs|go|java|kt|scala|cs|rb|php|pl|lua|[rR]|jl|ml|hs|swift"
    r"|exs?|sh|bash|scm|lisp|vim|sql|sparql|f|f90|cu|asm|zig)$"
)
_SENTENCE = re.compile(r"[^\n]+?(?:(?<!\d)[.!?](?= [A-Z])|$)", re.M)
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


def asked_files(run: Run) -> dict[str, str]:
    """Each with the sentence that asks for it."""
    asked: dict[str, str] = {}
    lead = ""
    for sentence in _SENTENCE.findall(run.once(task_text)):
        listed = lead if _ITEM.match(sentence) else ""
        if sentence.rstrip().endswith(":") and not listed:
            lead = "write " if _LIST_OF_FILES.search(sentence[-200:]) else ""
        if len(sentence) > 1000 or not (listed or _MAKE.search(sentence)):
            continue
        for path in paths_in(sentence):
            before, *after = _MAKE.split(listed + sentence.partition(path)[0])
            if not after or "." not in file_name(path) or re.search(r"(?i)\b(?:not|never|if|I)\b", before):
                continue
            if _INTO.search(after[-1]) or not _GIVEN.search(after[-1]):
                asked.setdefault(path, sentence.strip())
    return asked


def input_files(run: Run) -> set[str]:
    """The names of the data files that the task gives to work from, and nowhere says to change."""
    read, changed = set(), set(map(file_name, run.once(asked_files)))
    for sentence in _SENTENCE.findall(run.once(task_text)):
        names = {file_name(path) for path in paths_in(sentence)}
        if _CHANGE.search(sentence):
            changed |= names
        elif _READ_FROM.search(sentence) or _MAKE.search(sentence):
            read |= names
    return {name for name in read - changed if "." in name and not PROGRAM_FILE.search(name)}
