"""When the agent changed its work, and when it ran it. Unlike a check, reading a file back is no run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.commands import classify_program
from rules.calls.operations import ApplyPatch, RunCode
from rules.calls.patches import read_patch
from rules.shell import Command
from rules.signals.checks import latest_first, started
from rules.signals.commands import REMOVERS, installs
from rules.signals.deliverables import PROGRAM_FILE
from rules.signals.named_paths import file_name, paths_in, task_names
from rules.signals.run import Run
from rules.signals.scratch import is_scratch
from rules.tool_roles import Tool
from store.records import Action

_SETTINGS = re.compile(r"^/etc/|\.(?:conf|cfg|ini|service|toml|ya?ml)$|(?:^|/)(?:Makefile|Dockerfile)$")
_NO_RUN = re.compile(r"(?:p?kill|killall|git|chmod|nohup$)\b|.*\b(?:py_compile|compileall)\b|(?:ba)?sh -n\b")
_REWRITES = re.compile(r"""open\([^)\n]*['"][wa]['"]|\.write_text\(""")
_REVERTS = re.compile(r"git (?:checkout|restore)\b")


class Act(NamedTuple):
    call: ClassifiedCall
    text: str
    """The command or the path."""
    changed: str | None = None
    """The path of the work that it changed. None for a run."""
    command: Command | None = None


def acts_backwards(run: Run) -> Iterator[Act]:
    """The work is code and settings, without the agent's own tests and scratch files."""
    for call in latest_first(run.calls):
        if call.command and call.tool is not Tool.INPUT:
            commands = [] if call.refused else started(call.commands, call.output[-2000:])
            for command in reversed(commands):
                yield from _of_command(command, call, run)
        elif call.action is Action.EXECUTE or (call.tool is Tool.DELEGATE and not call.raw.subagent):
            yield Act(call, call.operation.text if isinstance(call.operation, RunCode) else call.signature)
        elif call.action is Action.WRITE and not call.refused:
            patched = read_patch(call.operation.text) if isinstance(call.operation, ApplyPatch) else []
            paths = [file.path for file in patched] or [call.path or ""]
            yield from (Act(call, path, path) for path in paths if _is_work(path, run))


def _of_command(command: Command, call: ClassifiedCall, run: Run) -> Iterator[Act]:
    action, text = classify_program(command, run.settings), command.text or call.command or ""
    paths, operands = [target.text for target in command.outputs], command.operands
    if action is Action.EXECUTE and not installs(command) and not _NO_RUN.match(command.opening):
        code = command.inline_code
        patched = paths_in(code[:2000]) if _REWRITES.search(code) else []
        yield Act(call, text, next((path for path in patched if _is_work(path, run)), None), command)
        return
    if command.name in REMOVERS:
        # Removing its own helpers is tidying up.
        paths += [path for path in operands if _named(path, run)]
    elif command.name == "ln" and operands and _named(operands[-1], run):
        yield Act(call, text, operands[-1], command)
    elif command.name in ("apply_patch", "applypatch"):
        paths += [file.path for file in read_patch(command.heredoc or " ".join(operands))]
    elif action is Action.WRITE and (
        command.name in ("sed", "perl", "tee") or _REVERTS.match(command.opening)
    ):
        paths += operands[-1:]
    yield from (Act(call, text, path, command) for path in paths if _is_work(path, run))


def _named(path: str, run: Run) -> bool:
    return file_name(path) in run.once(task_names)


def _is_work(path: str, run: Run) -> bool:
    if PROGRAM_FILE.search(path):
        return _named(path, run) or not is_scratch(path)
    return bool(_SETTINGS.search(path)) and not is_scratch(path)
