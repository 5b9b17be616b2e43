"""The ways in which shells and programs say "there is no such thing"."""

import re
from typing import NamedTuple

from rules.quoting import line_at

_MARKS = (
    "not found",
    "o such file",
    "Directory nonexistent",
    "can't cd to",
    "未找到命令",
    "没有那个文件或目录",
)
_MARKS_READ = 50
_SHELL = r"(?:\S*/)?-?(?:ba|da|z|k|a)?sh: (?:(?:eval|-c): )?(?:(?:line |行 )?\d+: )?(?:(?:eval|exec): )?"
_NO_PROGRAM = re.compile(
    rf"(?:{_SHELL}|sudo: |\(eval\):\d+: )(?!cd: )(?P<shell>.*?): (?:command not found|not found|未找到命令)"
    r"(?:\x1b\[[\d;]*m)*$"
    r"|command not found: (?P<zsh>\S+)$|^Command '(?P<ubuntu>\S+)' not found"
    r"|^(?P<bare>\S+): command not found$"
    r"|(?:failed to run command|env:|xargs:) [‘']?(?P<wrapped>[^’':]+)[’']?: No such file"
)
_NO_PATH = re.compile(
    r"(?:\[Errno 2\] )?[Nn]o such file(?: or directory)?|Directory nonexistent|没有那个文件或目录"
    r"|file or directory not found|can't cd to"
)
_PATH_AFTER = re.compile(r"""(?::|, \w+|(?<=cd to)) (?:['"](?P<quoted>[^'"]+)['"]|(?P<bare>[^\s:]+))""")
_PATH_BEFORE = re.compile(
    r"""(?:[‘'"`](?P<quoted>[^‘’'"`]+)[’'"`](?: for \w+)?"""
    r"|(?<!\S)(?P<bare>\S*?))(?:: Cannot open| for reading|(?<!:) (?=:))?[:,]? \(?$"
)
_BY_THE_SHELL = re.compile(rf"{_SHELL}(?:can(?:not|'t) (?:open|create) )?$")
_CANNOT_RUN = re.compile(rf"{_SHELL}(\S+): (?:Permission denied|cannot execute|\S+: bad interpreter)")
_NO_MODULE_TO_RUN = re.compile(r"(python[\d.]*): No module named")
_PATH = r"[\w~.+-]{0,200}(?:/|\.(?=[a-z]))[\w~./+-]{0,200}\w"
# Programs that do not pass on the system's words still put the path next to words of absence.
_OWN_WORDING = re.compile(
    r"(?i)(?:(?:can ?not|can't|could ?n[o']t|unable to|failed to) (?:find|open|access|locate)(?!.*denied)"
    r"|not (?:found|matched|exist):)(?:(?! in )[\w :]){0,50}?[ '\"]"
    rf"(?P<after>{_PATH})(?![\w/:])|(?<![\w~./+:-])(?P<before>{_PATH})['\"]?\s+"
    r"(?:does ?n[o']t exist|(?:was |is )?not found(?! in)|did not match)"
)
# Quick to search for, and part of each wording above.
_HINT = re.compile(r" (?:find|open|access|locate|found|match|exist)")
_END_READ = 1500

NO_FILE = re.compile(
    r"(?i)(?:\b(?:file|path|directory)(?: at)?(?::? \S+)?|/\S+) (?:was |is )?(?:does not exist|not found"
    r"|doesn't exist)|no such (?:file|directory)|no file was found|ENOENT|ENOTDIR|FileNotFoundError"
)
OWN_NOTES = re.compile(r"(?:^|/)(?:MEMORY|memory/\d{4}-[\w-]+)\.md$")
# Reading one of these asks whether it exists: settings, logs, the system's files, and notes for agents.
MAY_BE_ABSENT = re.compile(
    r"^/(?:proc|sys|etc|run|var/(?:log|run))/|^(?:~|\$HOME|/root|/home/\w+)/\."
    r"|(?:^|/)(?:\.env|\.\w+(?:ignore|rc))$"
    rf"|(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI|QWEN)\.md)$|{OWN_NOTES.pattern}"
)


def refusal_lines(output: str) -> list[str]:
    """The lines that may say that a program or a path is missing."""
    lines = []
    for mark in [mark for mark in _MARKS if mark in output]:
        at = -1
        for _ in range(_MARKS_READ):
            if (at := output.find(mark, at + 1)) < 0:
                break
            lines.append(line_at(output, at))
    return list(dict.fromkeys(lines))


def missing_program(line: str) -> str | None:
    match = _NO_PROGRAM.search(line)
    return match[match.lastgroup] if match and match.lastgroup else None


class MissingPath(NamedTuple):
    path: str
    lead: str
    """What the line says before the path, which tells who speaks."""

    @property
    def by_the_shell(self) -> bool:
        return bool(_BY_THE_SHELL.search(self.lead))


def missing_path(line: str) -> MissingPath | None:
    """Each program has its own wording, but all put the path next to the system's."""
    said = _NO_PATH.search(line)
    named = said and (_PATH_AFTER.match(line, said.end()) or _PATH_BEFORE.search(line, 0, said.start()))
    return MissingPath(named["quoted"] or named["bare"], line[: named.start()]) if named else None


def missing_in_own_words(output: str) -> list[tuple[str, str]]:
    """Each path that the end of an output calls absent, with its line."""
    end = output[-_END_READ:]
    if not _HINT.search(end):
        return []
    likely = "\n".join([line for line in end.split("\n") if _HINT.search(line.lower())])
    found = (
        (said["after"] or said["before"], line_at(likely, said.start()))
        for said in _OWN_WORDING.finditer(likely)
    )
    return [(path, line) for path, line in found if not _NO_PATH.search(line)]


def unstarted_programs(output: str) -> set[str]:
    """As they were typed. An interpreter that lacks the module to run counts, by its base name."""
    end = output[-1000:]
    names = set(_NO_MODULE_TO_RUN.findall(end))
    if "sh: " in end:
        names.update(_CANNOT_RUN.findall(end))
    for line in refusal_lines(output):
        if name := missing_program(line):
            names.add(name)
        elif (missing := missing_path(line)) and missing.by_the_shell:
            names.add(missing.path)
    return names
