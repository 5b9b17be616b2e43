"""Which calls change things, and which look at the result."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from rules.actions import classify_command, classify_program
from rules.moves import Move
from rules.settings import Settings
from rules.shell import Command, Join, parse
from rules.tags.names import REMOVERS, installs
from rules.tags.refusals import unstarted_programs
from rules.tools import Tool
from store.records import Action, Status


class Deed(Enum):
    CHECK = auto()
    WRITE = auto()
    SILENT_RUN = auto()
    """It may have changed anything, and showed nothing."""
    REMOVAL = auto()


_TEST_RUNNER = re.compile(
    r"\b(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|runtests"
    r"|(?:cargo|go|npm|yarn|pnpm|make|mvn|gradlew?|dotnet|dbt|mix)(?: run)? (?:test|check))\b"
)
# These leave the work as it was.
_HOUSEKEEPING = re.compile(
    r"(?:p?kill|killall|disown|git (?:add|commit|push)|make clean|cargo clean|tmux kill|fuser -k)\b"
)
_PROMPT = re.compile(
    r"(?:(?:\([\w.-]{1,40}\) )?(?:root|^(?!\w*root@)[\w-]{1,32})@[\w.-]{1,64}:[^#$]{0,200}[#$]"
    r"|^(?:\w*sh-[\d.]+[#$]|>>>|[>#$]))(?: .*|$)"
)
_HARNESS_WORDS = re.compile(
    r"(?i)(?:new terminal output|current terminal \w+|output|stdout|stderr|error|signal|directory|background pids"
    r"|process group pgid|</?\w+>|\[metadata\].*|\[\d+\] \d+|nohup: .*|chunk id: .*|wall time: .*|command: .*"
    r"|original token count: .*|\W*(?:the command |process )?(?:exit|return|completed|exited|finished)[\w ]*code\W*\d+\W*"
    r"|<returncode>\d+</returncode>|.{0,60}(?:no|any) output.{0,20}|command running in background.*"
    r"|previous response had warnings|- .*(?:json|newline|duration).*|are you sure you want to mark.*"
    r"|\[current working directory: .*|\[python interpreter: .*|\((?:open file|current directory): .*|bash-\$)"
    r":?\s*(?:\((?:none|empty|root)\)|\d+)?"
)
_TESTS = re.compile(r"\bassert|\b(?:parse|loads?|compile)\(|\bfrom \w+ import\b")
_WRITES = re.compile(
    r"""['"][wa]b?['"]|\bwrite|\.(?:save|to_csv|to_excel|dump\(|commit)|\b(?:shutil|os)\.(?!path)"""
)
_LINES_READ = 400


def deeds_backwards(moves: list[Move], settings: Settings) -> Iterator[tuple[Deed, Move, Command | None]]:
    """From the last deed to the first, lazily: most questions end at the last check."""
    # A slow program's results arrive in the waits that follow it.
    late_results = False
    for move in sorted(moves, key=lambda move: move.step.parent or move.step.number)[::-1]:
        if move.tool is Tool.WAIT:
            late_results = late_results or _shows_results(move)
        elif move.tool not in (Tool.FINISH, Tool.PLAN):
            if move.command:
                yield from _of_shell(move, late_results, settings)
            elif deed := _of_tool(move, late_results):
                yield deed, move, None
            late_results = late_results and move.action is Action.OTHER


def _of_tool(move: Move, late_results: bool) -> Deed | None:
    failed = move.call.status is Status.FAILED
    if move.action in (Action.DISCOVER, Action.READ):
        return None if failed else Deed.CHECK
    if move.action is Action.WRITE:
        return None if failed else Deed.WRITE
    if move.action is Action.EXECUTE:
        return Deed.CHECK if late_results or _shows_results(move) else Deed.SILENT_RUN
    return None


def _of_shell(move: Move, late_results: bool, settings: Settings) -> Iterator[tuple[Deed, Move, Command]]:
    commands = move.commands
    unstarted = unstarted_programs(move.output)
    shown = late_results or _shows_results(move)
    refused = move.call.status is Status.FAILED and (
        len(commands) == 1 or not parse(move.command or "").valid
    )
    for command in reversed(commands):
        words = " ".join([command.name, *command.args[:4]])
        action = classify_command(command, settings)
        if command.program in unstarted or action is Action.OTHER or _HOUSEKEEPING.match(words):
            continue
        if command.name in REMOVERS or (command.name == "find" and action is Action.WRITE):
            deed = None if refused else Deed.REMOVAL
        elif action is Action.WRITE:
            passes_results_on = command.name == "tee" and command.before is Join.PIPE
            ran = classify_program(command, settings) is Action.EXECUTE
            deed = None if refused and not ran else Deed.WRITE
            if passes_results_on and shown:
                deed = None
        elif action is not Action.EXECUTE:
            # A filter at the end of a pipe shows only what the program before it gave.
            deed = None if command.before is Join.PIPE else Deed.CHECK
        elif installs(command):
            # What an installer prints is about the installer, not about the work.
            deed = Deed.WRITE
        elif _tests_inline(command):
            deed = Deed.CHECK
        else:
            deed = Deed.CHECK if shown or _TEST_RUNNER.search(words) else Deed.SILENT_RUN
        if deed:
            yield deed, move, command


def _tests_inline(command: Command) -> bool:
    """Code given on the spot that changes nothing and reports: its own "OK" is printed only if all held."""
    inline = command.heredoc or (("-c" in command.args or "-e" in command.args) and " ".join(command.args))
    return bool(inline and _TESTS.search(inline) and not _WRITES.search(inline))


def _shows_results(move: Move) -> bool:
    """Something came back besides prompts, the harness's framing and words that the agent itself typed."""
    calls = move.step.calls if move.call.on_screen else [move.call]
    typed = "\n".join(call.command or "\n".join(map(str, call.arguments.values())) for call in calls)
    output = move.output[-40_000:]
    if (
        move.call.on_screen
        and move.command
        and (echo := output.find(move.command.strip()[:60].partition("\n")[0])) > 0
    ):
        output = output[echo:].partition("\n")[2]
    for line in output.splitlines()[-_LINES_READ:]:
        words = _PROMPT.sub("", line.strip()[:1000]) if move.call.on_screen else line.strip()[:1000]
        if words and not _HARNESS_WORDS.fullmatch(words) and not _echoed(words, typed):
            return True
    return False


def _echoed(line: str, typed: str) -> bool:
    """A short number may be a result that happens to occur in the command as well."""
    return line in typed and not line.isdigit()
