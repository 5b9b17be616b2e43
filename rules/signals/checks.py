"""Which calls change things, and which look at the result."""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache, partial
from posixpath import basename
from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.commands import classify_command, classify_program
from rules.calls.operations import ApplyPatch, RunCode
from rules.calls.patches import read_patch
from rules.settings import Settings
from rules.shell import Command, Join, parse
from rules.signals.commands import REMOVERS, REMOVING_TOOL, installs, runs_tests, sources_of
from rules.signals.not_found import OWN_NOTES, unstarted_programs
from rules.signals.screens import shows_results
from rules.tool_roles import Tool
from store.records import Action, Change, Status


class Impact(Enum):
    CHECK = auto()
    WRITE = auto()
    SILENT_RUN = auto()
    """It may have changed anything, and showed nothing."""
    REMOVAL = auto()


class Activity(NamedTuple):
    impact: Impact
    call: ClassifiedCall
    text: str
    """The command or the path."""
    removed: tuple[str, ...] = ()


class LastCheck(NamedTuple):
    step: int | None
    """None where the agent never looked at its work."""
    since: list[Activity]
    """What it did afterwards, the latest first."""


type _Sources = Callable[[], dict[str, str]]

# These leave the work as it was.
_HOUSEKEEPING = re.compile(
    r"(?:p?kill|killall|disown|git (?:add|commit|push|clean|stash pop)|make clean|cargo clean"
    r"|tmux kill|fuser -k)\b"
)
_CODE_TESTS = re.compile(r"\bimport\b|\bopen\(|\bif\b")
_CODE_WRITES = re.compile(
    r"""['"][wa]b?['"]|\.(?:write|save|to_csv|to_excel|dump\(|commit|copy|move|rename)"""
)
_CODE_REMOVES = re.compile(r"\.unlink\(|\brmtree\(|\bos\.remove\(")
_RUNS_SCRIPTS = re.compile(r"python|(?:ba)?sh$|node$|ruby$|perl$|Rscript$")


def last_check(calls: list[ClassifiedCall], settings: Settings) -> LastCheck:
    since: list[Activity] = []
    for activity in _activities_backwards(calls, settings):
        if activity.impact is Impact.CHECK:
            return LastCheck(activity.call.step.number, since)
        since.append(activity)
    return LastCheck(None, since)


def latest_first(calls: list[ClassifiedCall]) -> list[ClassifiedCall]:
    """A subagent works at the step that started it."""
    return sorted(calls, key=lambda call: call.step.parent or call.step.number)[::-1]


def _activities_backwards(calls: list[ClassifiedCall], settings: Settings) -> Iterator[Activity]:
    """Lazily, since nothing before the last check is needed."""
    # A slow program's results arrive in the waits that follow it.
    late_results = False
    sources = cache(partial(sources_of, calls))
    for call in latest_first(calls):
        if call.tool is Tool.WAIT:
            late_results = late_results or shows_results(call)
        elif call.tool not in (Tool.FINISH, Tool.PLAN):
            if call.command:
                yield from _of_shell(call, late_results, sources, settings)
            elif activity := _of_tool(call, late_results):
                yield activity
            late_results = late_results and call.action is Action.OTHER


def _of_tool(call: ClassifiedCall, late_results: bool) -> Activity | None:
    raw, path, operation = call.raw, call.path, call.operation
    if call.action is Action.EXECUTE:
        shown = late_results or shows_results(call)
        code = operation.text if isinstance(operation, RunCode) else ""
        return Activity(Impact.CHECK if shown else Impact.SILENT_RUN, call, code or raw.tool)
    if raw.status is Status.FAILED or OWN_NOTES.search(path or ""):
        return None
    if call.action is Action.WRITE:
        patched = read_patch(operation.text) if isinstance(operation, ApplyPatch) else []
        paths = tuple(file.path for file in patched) or (path or raw.tool,)
        removes = REMOVING_TOOL.search(raw.tool) or {file.change for file in patched} == {Change.DELETED}
        if removes:
            return Activity(Impact.REMOVAL, call, paths[0], paths)
        return Activity(Impact.WRITE, call, paths[0])
    # Of a subagent whose steps are not recorded, the report is all that can be seen.
    reported = call.tool is Tool.DELEGATE and raw.subagent is None and bool(raw.output)
    return Activity(Impact.CHECK, call, raw.tool) if reported or call.action is not Action.OTHER else None


def _of_shell(
    call: ClassifiedCall, late_results: bool, sources: _Sources, settings: Settings
) -> Iterator[Activity]:
    script = parse(call.command or "")
    alone = len(script.commands) == 1
    if (alone and call.raw.exit_code in (126, 127)) or call.refused:
        return
    refused = call.raw.status is Status.FAILED and (alone or not script.valid)
    shows: dict[str, bool] = {}
    for command in reversed(started(script.commands, call.output)):
        ran = classify_program(command, settings) is Action.EXECUTE and not installs(command)
        code = _code_of(command, sources) if ran else ""
        can_show = ran or command.name == "tee"
        if can_show and code not in shows:
            shows[code] = late_results or shows_results(call, code)
        shown = can_show and shows[code]
        impact = _of_command(command, code, shown, bool(call.output), settings)
        if impact and (impact is Impact.CHECK or ran or not refused):
            yield Activity(impact, call, command.text or call.command or "", tuple(command.operands))


def started(commands: list[Command], output: str) -> list[Command]:
    """Without the programs that could not start, and those that `&&` made depend on them."""
    unstarted = unstarted_programs(output)
    if not unstarted:
        return commands
    started, skipping = [], False
    for command in commands:
        missing = command.program in unstarted or ("-m" in command.args and command.name in unstarted)
        skipping = missing or (skipping and command.before is Join.AND)
        if not skipping:
            started.append(command)
    return started


def _code_of(command: Command, sources: _Sources) -> str:
    """The code that a command runs, where the agent wrote it: on the spot or in a file."""
    script = next(iter(command.operands), "") if _RUNS_SCRIPTS.match(command.name) else ""
    return command.inline_code or sources().get(command.name) or sources().get(basename(script), "")


def _of_command(
    command: Command, code: str, shown: bool, answered: bool, settings: Settings
) -> Impact | None:
    keeps_only_errors = all(r.descriptor == "2" for r in command.redirects if r.writes_file)
    action = (classify_program if keeps_only_errors else classify_command)(command, settings)
    if action is Action.OTHER or _HOUSEKEEPING.match(command.opening):
        return None
    if command.name in REMOVERS or (
        command.name == "find" and not {"-delete", "rm"}.isdisjoint(command.args)
    ):
        return Impact.REMOVAL
    if action is Action.WRITE:
        passes_results_on = command.name == "tee" and command.before is Join.PIPE and shown
        return None if passes_results_on or command.opening.startswith("git diff") else Impact.WRITE
    if action is not Action.EXECUTE:
        # A filter at the end of a pipe shows only what the program before it gave.
        return None if command.before is Join.PIPE else Impact.CHECK
    if installs(command):
        # What an installer prints is about the installer, not about the work.
        return Impact.WRITE
    return Impact.CHECK if shown or runs_tests(command) else _of_silent_code(code, answered)


def _of_silent_code(code: str, answered: bool) -> Impact | None:
    """The code tells what its own words mean: a test prints "OK" only if all held, a patch in any case."""
    reports = answered and ("print(" in code or "PASS" in code)
    if _CODE_WRITES.search(code):
        return Impact.CHECK if reports and "assert" in code and "replace(" not in code else Impact.WRITE
    if _CODE_REMOVES.search(code):
        return None
    return Impact.CHECK if reports and _CODE_TESTS.search(code) else Impact.SILENT_RUN
