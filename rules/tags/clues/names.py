"""The names that the agent itself gave, in what it wrote, ran and installed."""

import re
from posixpath import basename

from rules.moves import Move
from rules.shell import Command
from rules.tags.clues.refusals import unstarted_programs
from rules.tools import CONTENT_KEYS, Tool, path_of, text_of
from store.records import Action, Status

REMOVERS = ("rm", "rmdir", "unlink")
REMOVING_TOOL = re.compile(r"(?i)delete|remove")
_NAME = re.compile(r"[\w./+-]+")
_INSTALLER = re.compile(
    r"\b(?:apt|apt-get|apk|yum|dnf|brew|pip3?|pipx|npm|conda|gem|opam|cargo)(?: -\S+)* (?:install|add"
    r"|update)\b"
)
_UNKNOWN_PACKAGE = re.compile("Unable to locate package|No matching distribution|no installation candidate")
_READERS = ("cat", "head", "tail", "sed", "wc", "grep", "nl")


def first_named(moves: list[Move]) -> dict[str, int]:
    """The first step to give each name, written without a leading `./`. Its own files are among them."""
    steps: dict[str, int] = {}
    for move in reversed(moves):
        if move.action in (Action.WRITE, Action.EXECUTE):
            names = set(_NAME.findall("\n".join(_texts(move))))
            steps.update({name.removeprefix("./"): move.step.number for name in names})
    return steps


def sources_of(moves: list[Move]) -> dict[str, str]:
    """The text with which the agent last wrote each file whole, by the file's base name."""
    sources = {}
    for move in moves:
        if move.tool is Tool.WRITE:
            sources[basename(path_of(move.call) or "")] = text_of(move.call, CONTENT_KEYS) or ""
        elif move.action is Action.WRITE and "<<" in (move.command or ""):
            for command in move.commands:
                sources |= {basename(target.text): command.heredoc or "" for target in command.outputs}
    return sources


def installs(command: Command) -> bool:
    return bool(_INSTALLER.search(command.opening))


def installed_by(moves: list[Move]) -> set[str]:
    """Packages that an installer accepted, which therefore exist."""
    tried = (move for move in moves if "install" in (move.command or ""))
    accepted = (
        m for m in tried if m.call.status is not Status.FAILED and not _UNKNOWN_PACKAGE.search(m.output)
    )
    return {name for move in accepted for command in filter(installs, move.commands) for name in command.args}


def _texts(move: Move) -> list[str]:
    if not move.command:
        if REMOVING_TOOL.search(move.call.tool):
            return []
        return [value for value in move.call.arguments.values() if isinstance(value, str)]
    texts, unstarted = [], unstarted_programs(move.output[-1000:])
    for command in move.commands:
        texts += [command.heredoc or "", *(target.text for target in command.outputs)]
        if command.name not in REMOVERS and command.name not in _READERS and command.program not in unstarted:
            texts += [command.program, *command.args] if "/" in command.program else command.args
    return texts
