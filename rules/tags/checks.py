"""Which calls change things, and which look at the result."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from rules.actions import classify_command, classify_program
from rules.moves import Move
from rules.settings import Settings
from rules.shell import Command, Join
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
# What an installer prints is about the installer, not about the work.
_INSTALLER = re.compile(
    r"\b(?:apt|apt-get|apk|yum|dnf|brew|pip3?|npm|conda|gem|opam)(?: -\S+)* (?:install|add|update)\b"
)
# These leave the work as it was.
_HOUSEKEEPING = re.compile(
    r"(?:p?kill|killall|disown|git (?:add|commit|push)|make clean|cargo clean|tmux kill|fuser -k)\b"
)
_PROMPT = re.compile(r"(?:\(\S+\) )?(?:\S+@\S+:[^\n#$]*[#$]|\S*sh-[\d.]+[#$]|>>>|\.\.\.|>)(?: |$)")
_HARNESS_WORDS = re.compile(
    r"(?i)(?:new terminal output|current terminal \w+|output|stdout|stderr|error|signal|directory|background pids"
    r"|process group pgid|</?\w+>|\[metadata\].*|\[\d+\] \d+|nohup: .*|chunk id: .*|wall time: .*|command: .*"
    r"|original token count: .*|\W*(?:the command |process )?(?:exit|return|completed|exited|finished)[\w ]*code\W*\d+\W*"
    r"|<returncode>\d+</returncode>|.{0,60}(?:no|any) output.{0,20}|command running in background.*"
    r"|previous response had warnings|- .*(?:json|newline|duration).*|are you sure you want to mark.*"
    r"|\[current working directory: .*|\[python interpreter: .*|\((?:open file|current directory): .*|bash-\$)"
    r":?\s*(?:\((?:none|empty|root)\)|\d+)?"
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
    refused = move.call.status is Status.FAILED and len(commands) == 1
    for command in reversed(commands):
        words = " ".join([command.name, *command.args[:4]])
        action = classify_command(command, settings)
        if command.program in unstarted or action is Action.OTHER or _HOUSEKEEPING.match(words):
            continue
        if command.name in ("rm", "rmdir", "unlink") or (command.name == "find" and action is Action.WRITE):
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
        elif _INSTALLER.search(words):
            deed = Deed.WRITE
        else:
            deed = Deed.CHECK if shown or _TEST_RUNNER.search(words) else Deed.SILENT_RUN
        if deed:
            yield deed, move, command


def _shows_results(move: Move) -> bool:
    """Something came back besides prompts, the harness's framing and words that the agent itself typed."""
    calls = move.step.calls if move.call.on_screen else [move.call]
    typed = "\n".join(call.command or "\n".join(map(str, call.arguments.values())) for call in calls)
    for line in move.output[-40_000:].splitlines()[-_LINES_READ:]:
        words = line.strip()
        if (
            words
            and not _PROMPT.match(words)
            and not _HARNESS_WORDS.fullmatch(words)
            and not _echoed(words, typed)
        ):
            return True
    return False


def _echoed(line: str, typed: str) -> bool:
    """A short number may be a result that happens to occur in the command as well."""
    return line in typed and not line.isdigit()
