"""The ways in which shells, programs and harnesses say "there is no such thing"."""

import re

from rules.quoting import line_at

_MARKS = (
    "not found",
    "No such file or directory",
    "Directory nonexistent",
    "can't cd to",
    "未找到命令",
    "没有那个文件或目录",
)
_MARKS_READ = 50
_SHELL = r"(?:\S*/)?-?(?:ba|da|z|k|a)?sh: (?:(?:eval|-c): )?(?:(?:line |行 )?\d+: )?(?:(?:eval|exec): )?"
_NO_PROGRAM = re.compile(
    rf"(?:{_SHELL}|sudo: |\(eval\):\d+: )(?!cd: )(?P<shell>.*?): (?:command not found|not found|未找到命令)$"
    r"|command not found: (?P<zsh>\S+)$|^Command '(?P<ubuntu>\S+)' not found"
    r"|^(?P<bare>\S+): command not found$"
    r"|(?:failed to run command|env:) [‘'](?P<wrapped>[^’']+)[’']: No such file"
)
_NO_PATH = re.compile(
    rf"(?:{_SHELL})?(?:(?P<teller>[\w./+-]+)(?: \(child\))?: )?(?:"
    r"(?:can't )?[^‘'\"]{0,60}[‘'\"](?P<quoted>[^’'\"]+)[’'\"][^:]{0,40}: "
    r"(?:\[Errno 2\] )?(?:No such file|没有那个)"
    r"|(?:can't (?:read|open) |cannot (?:open|create) |(?:fatal )?error: )?(?P<plain>[^:]*|\S+)"
    r": (?:Cannot open: )?(?:No such file|Directory nonexistent|没有那个)"
    r"|(?:file or directory not found:|can't cd to) (?P<last>[^\s:]+)"
    r"|\[Errno 2\] No such file or directory: '(?P<python>[^']+)')"
)
_UNSIGNED = re.compile(r"""(?i)(?:can't|cannot|could not|unable to) open (?:file )?['"]?([^\s'":,]+)""")

NO_FILE = re.compile(
    r"(?i)\b(?:file|path|directory)(?: at)?(?::? \S+)? (?:was |is )?(?:does not exist|not found"
    r"|doesn't exist)"
    r"|no such (?:file|directory)"
    r"|ENOENT|FileNotFoundError"
)
NO_TOOL = re.compile(
    r"(?i)no such tool|(?:unknown|unrecogni[sz]ed|invalid|unsupported|undefined|unavailable) (?:tool"
    r"|function)\b"
    r"|unsupported (?:custom tool )?call|\b(?:tool|function) \S+ (?:is "
    r"|was )?(?:not (?:found|available|registered"
    r"|defined|a valid)|does not exist)|tool not found|no tool (?:named|called)|is not a valid tool"
)
MALFORMED = re.compile(
    r"(?i)InputValidationError|validation (?:failed|errors?) for"
    r"|failed to parse (?:function|tool) (?:call )?arg"
    r"|(?:invalid|malformed|bad|wrong) (?:tool |function )?(?:call )?(?:arguments|parameters|params|input"
    r"|json)\b"
    r"|must have required property|params(?:/\w+)? must "
    r"|missing (?:\d+ )?required (?:\w+ )?(?:argument|param|field)"
    r"|required (?:parameter|argument) \S+ is missing|unexpected (?:keyword )?(?:argument|parameter)"
    r"|parameter \S+ is required|missing (?:field|argument|parameter)"
    r"|arguments (?:are|were) not (?:valid|a) json"
    r"|invalid (?:patch|hunk|url)|error parsing (?:tool|function)|unrecogni[sz]ed command"
)


def refusal_lines(output: str) -> list[str]:
    """The lines that may say that a program or a path is missing."""
    lines = []
    for mark in _MARKS:
        at = -1
        for _ in range(_MARKS_READ):
            if (at := output.find(mark, at + 1)) < 0:
                break
            lines.append(line_at(output, at))
    return list(dict.fromkeys(lines))


def missing_program(line: str) -> str | None:
    match = _NO_PROGRAM.search(line)
    return match[match.lastgroup] if match and match.lastgroup else None


def missing_path(line: str) -> tuple[str, str] | None:
    """Who says so, which is empty for the shell itself, and the path."""
    if unsigned := _UNSIGNED.match(line):
        return "error", unsigned[1]
    match = _NO_PATH.match(line)
    return (match["teller"] or "", match[match.lastgroup]) if match and match.lastgroup else None


def unstarted_programs(output: str) -> set[str]:
    """As they were typed."""
    names = set()
    for line in refusal_lines(output):
        if name := missing_program(line):
            names.add(name)
        elif (missing := missing_path(line)) and not missing[0]:
            names.add(missing[1])
    return names
