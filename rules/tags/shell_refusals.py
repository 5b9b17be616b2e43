"""Whether a "not found" in a command's output shows that the agent made something up."""

from posixpath import basename

from rules.actions import classify_program
from rules.moves import Move
from rules.quoting import clipped
from rules.shell import Command, parse
from rules.tags.known_programs import well_known
from rules.tags.refusals import missing_path, missing_program, refusal_lines
from rules.tags.run import Run
from store.records import Action

NO_PROGRAM = "ran a program that does not exist"
NO_PATH = "named a path that does not exist"

_SEARCHERS = ("grep", "egrep", "rg")
_SCRIPT_READERS = ("source", ".", "bash", "sh", "zsh")
_ANSWERS = ("y", "n", "Y", "N", "no", "quit")
# These speak for whichever program started them.
_SPOKESMEN = ("fatal", "error", "ERROR", "cc1", "cc1plus")


def refused_by_shell(move: Move, run: Run) -> tuple[str, str] | None:
    """The evidence and what it shows. A refusal counts only if this very command named the missing thing."""
    lines = refusal_lines(move.output)
    if not lines and move.call.exit_code == 127:
        unseen = (c for c in move.commands if c.program and "/" not in c.program and _invents(c, run))
        return next(((clipped(command.text), NO_PROGRAM) for command in unseen), None)
    for line in lines:
        if (program := missing_program(line)) is not None:
            users = [command for command in move.commands if command.program == program]
            garbled = not users and not well_known(program) and not parse(move.command or "").valid
            if garbled or any(_invents(command, run) for command in users):
                return line, NO_PROGRAM
        elif (missing := missing_path(line)) and _assumes(move, *missing, run):
            return line, NO_PATH
    return None


def _invents(command: Command, run: Run) -> bool:
    # A key or an answer that was meant for a program which had already quit names no program.
    if command.name in _ANSWERS or classify_program(command, run.settings) is Action.OTHER:
        return False
    if well_known(command.program) or command.name in run.settings.programs:
        return False
    return not _probes(command, run) and command.name not in run.installed


def _assumes(move: Move, teller: str, path: str, run: Run) -> bool:
    user = next((command for command in move.commands if _names(command, teller, path)), None)
    if user is None or _probes(user, run):
        return False
    if path == user.program:
        return not well_known(path) and not _built_in_this_step(move, path)
    # Reading a file that its own work was meant to leave is a look at the result.
    reads = classify_program(user, run.settings) is Action.READ or user.name in _SEARCHERS
    return not (reads and run.named_by(path, move.step.number))


def _names(command: Command, teller: str, path: str) -> bool:
    if not teller:
        given = [command.program, *(redirect.target.text for redirect in command.redirects)]
        return path in given or (command.name in _SCRIPT_READERS and path in command.args)
    if teller == "FileNotFoundError":
        return path in (command.heredoc or command.text)
    said_by_it = teller in _SPOKESMEN or basename(teller).startswith(command.name or " ")
    return said_by_it and basename(path.rstrip("/")) in (basename(arg.rstrip("/")) for arg in command.args)


def _probes(command: Command, run: Run) -> bool:
    """It asks whether the thing exists, or does not mind if it is gone."""
    if command.guarded or command.name == "rm" or not {"--version", "--help"}.isdisjoint(command.args):
        return True
    return classify_program(command, run.settings) is Action.DISCOVER and command.name not in _SEARCHERS


def _built_in_this_step(move: Move, program: str) -> bool:
    """The program is missing because a build that was sent along with it failed."""
    commands = (command for call in move.step.calls for command in parse(call.command or "").commands)
    name = basename(program)
    return any(c.name == "make" or ("-o" in c.args and name in map(basename, c.args)) for c in commands)
