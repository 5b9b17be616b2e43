"""Whether a "not found" in a command's output shows that the agent made something up."""

import re
from itertools import takewhile
from posixpath import dirname

from rules.calls.classified import ClassifiedCall
from rules.calls.commands import classify_command, classify_program
from rules.quoting import clipped
from rules.shell import Command, parse
from rules.signals.known_programs import HARNESS_COMMANDS, well_known
from rules.signals.named_paths import file_name
from rules.signals.names import may_look_for, real_programs
from rules.signals.not_found import (
    MissingPath,
    missing_in_own_words,
    missing_path,
    missing_program,
    refusal_lines,
)
from rules.signals.paths import BUILDERS, ExpectedPaths, same_place, targets
from rules.signals.run import Run
from store.records import Action, Status

NO_PROGRAM = "ran a program that does not exist"
NO_PATH = "named a path that does not exist"

_SEARCHERS = ("grep", "egrep", "rg")
_SCRIPT_READERS = ("source", ".", "bash", "sh", "zsh")
_ANSWERS = ("y", "n", "Y", "N", "no", "quit")
_COMMANDS_READ = 50
_ASKS = frozenset({"--version", "--help"})
# Such a name is given to see how a program takes a missing file.
_MEANT_TO_MISS = re.compile(r"(?i)non.?exist|not.?exist|no.?such|missing")


def refused_by_shell(call: ClassifiedCall, run: Run) -> tuple[str, str] | None:
    """The evidence and what it shows. A refusal counts only if this very command named the missing thing."""
    lines = refusal_lines(call.output)
    if not lines and call.raw.exit_code == 127:
        unseen = (c for c in call.commands if c.program and "/" not in c.program and _invents(c, run))
        return next(((clipped(command.text), NO_PROGRAM) for command in unseen), None)
    for line in lines:
        if (program := missing_program(line)) is not None:
            users = [command for command in call.commands if command.program == program]
            # Bash writes a name with odd characters as $'…', which is not how it was typed.
            unreadable = program.startswith("$'") or not parse(call.command or "").valid
            garbled = not users and not well_known(program) and unreadable
            if garbled or any(_invents(command, run) for command in users):
                return line, NO_PROGRAM
            if any(_makes_files(command, run) for command in users):
                # What is missing after this line is missing because the image lacks that program.
                return None
        elif (missing := missing_path(line)) and _assumes(call, missing, run):
            return line, NO_PATH
    return _refused_in_own_words(call, run)


def _refused_in_own_words(call: ClassifiedCall, run: Run) -> tuple[str, str] | None:
    missing = [] if call.raw.status is Status.OK else missing_in_own_words(call.output)
    for path, line in missing:
        for command in call.commands[-_COMMANDS_READ:]:
            named = any(_same_file(path, arg) and "://" not in arg for arg in command.args)
            if named and not _shows_files(command, run) and _assumed_by(command, path, call, run):
                return line, NO_PATH
    return None


def _invents(command: Command, run: Run) -> bool:
    # A key or an answer that was meant for a program which had already quit names no program.
    if command.name in _ANSWERS or classify_program(command, run.settings) is Action.OTHER:
        return False
    if well_known(command.program) or command.name in run.settings.programs:
        return False
    return not _probes(command, run) and (
        command.name in HARNESS_COMMANDS or command.name not in run.once(real_programs)
    )


def _makes_files(command: Command, run: Run) -> bool:
    action = classify_command(command, run.settings)
    return action in (Action.WRITE, Action.EXECUTE) and well_known(command.program) and not command.guarded


def _assumes(call: ClassifiedCall, missing: MissingPath, run: Run) -> bool:
    speakers = [
        c for c in call.commands if c.name and f"{c.name}: " in missing.lead and not missing.by_the_shell
    ]
    user = next((command for command in speakers or call.commands if _names(command, missing, run)), None)
    return user is not None and _assumed_by(user, missing.path, call, run)


def _assumed_by(user: Command, path: str, call: ClassifiedCall, run: Run) -> bool:
    if _probes(user, run) or _MEANT_TO_MISS.search(path):
        return False
    if _same_file(path, user.program) and well_known(user.program):
        return False
    # Reading a file that its own work was meant to leave is a look at the result.
    if _shows_files(user, run) and may_look_for(path, call.step.number, run):
        return False
    # A file that is to be written needs only its folder.
    needed = dirname(path) if path in targets(user) else path
    return not _was_to_be_made(needed, user, call, run) and not run.once(ExpectedPaths).before(
        needed, call.step.number
    )


def _names(command: Command, missing: MissingPath, run: Run) -> bool:
    if missing.by_the_shell:
        given = [command.program, *(redirect.target.text for redirect in command.redirects)]
        given += command.args if command.name in _SCRIPT_READERS else []
    elif _shows_files(command, run) and f"{command.name}:" not in missing.lead:
        # The line is part of what it shows.
        return False
    elif "FileNotFoundError" in missing.lead or "ENOENT" in missing.lead:
        return missing.path in (command.heredoc or command.text)
    else:
        given = command.operands
    return any(_same_file(missing.path, path) for path in given)


def _same_file(said: str, typed: str) -> bool:
    """By the base name, because shells and programs expand what was typed."""
    return file_name(said) == file_name(typed)


def _shows_files(command: Command, run: Run) -> bool:
    return classify_program(command, run.settings) is Action.READ or command.name in _SEARCHERS


def _probes(command: Command, run: Run) -> bool:
    """It asks whether the thing exists, or does not mind if it is gone."""
    if (
        command.guarded
        or command.name == "rm"
        or command.args == ["-v"]
        or not _ASKS.isdisjoint(command.args)
    ):
        return True
    return classify_program(command, run.settings) is Action.DISCOVER and command.name not in _SEARCHERS


def _was_to_be_made(path: str, user: Command, call: ClassifiedCall, run: Run) -> bool:
    """By a command that was sent before it in the same step, and so failed. A build makes any program."""
    commands = (command for raw in call.step.calls for command in parse(raw.command or "").commands)
    earlier = list(takewhile(lambda command: command.text != user.text, commands))
    if _same_file(path, user.program) and (
        any(command.name in BUILDERS for command in earlier)
        or run.once(ExpectedPaths).build_failed_before(call.step.number)
    ):
        return True
    return any(same_place(path, made) for command in earlier for made in targets(command))
