"""The names that the task gave, and that the agent gave in what it wrote, ran and installed."""

import re
from itertools import takewhile
from posixpath import basename

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import WriteFile
from rules.shell import Command
from rules.signals.not_found import unstarted_programs
from store.records import Action, Source, Status, Step

REMOVERS = ("rm", "rmdir", "unlink")
REMOVING_TOOL = re.compile(r"(?i)delete|remove")
_NAME = re.compile(r"[\w./+-]+")
_INSTALLER = re.compile(
    r"\b(?:(?:apt|apt-get|apk|yum|dnf|brew|pip3?|pipx|uv|poetry|conda|mamba|p?npm|yarn|gem|bundle|opam|cargo)"
    r"(?: -\S+)* (?:install|add|update)|npm (?:i|ci)|uv sync|go get|dbt deps)\b"
)
_TEST_RUNNER = re.compile(
    r"\b(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|runtests"
    r"|(?:cargo|go|npm|yarn|pnpm|make|mvn|gradlew?|dotnet|dbt|mix)(?: run)? (?:test|check))\b"
)
_UNKNOWN_PACKAGE = re.compile("Unable to locate package|No matching distribution|no installation candidate")
_READERS = ("cat", "head", "tail", "sed", "wc", "grep", "nl")


def first_named(moves: list[ClassifiedCall]) -> dict[str, int]:
    """The first step to give each name, written without a leading `./`. Its own files are among them."""
    steps: dict[str, int] = {}
    for move in reversed(moves):
        if move.action in (Action.WRITE, Action.EXECUTE):
            names = set(_NAME.findall("\n".join(_texts(move))))
            steps.update({name.removeprefix("./"): move.step.number for name in names})
    return steps


def given_names(steps: list[Step]) -> set[str]:
    """The words of the task, and the absolute paths in all that the agent was told before its first reply."""
    told = takewhile(lambda step: step.source is not Source.AGENT, steps)
    return {
        name.rstrip(".")
        for step in told
        for name in _NAME.findall(step.message)
        if name[0] == "/" or (step.source is Source.USER and not {".", "/"} & set(name.rstrip(".")))
    }


def sources_of(moves: list[ClassifiedCall]) -> dict[str, str]:
    """The text with which the agent last wrote each file whole, by the file's base name."""
    sources = {}
    for move in moves:
        if isinstance(move.operation, WriteFile) and not move.operation.append:
            sources[basename(move.operation.path)] = move.operation.content or ""
        elif move.action is Action.WRITE and "<<" in (move.command or ""):
            for command in move.commands:
                sources |= {basename(target.text): command.heredoc or "" for target in command.outputs}
    return sources


def installs(command: Command) -> bool:
    return bool(_INSTALLER.search(command.opening))


def runs_tests(command: Command) -> bool:
    return bool(_TEST_RUNNER.search(command.opening)) and not installs(command)


def installed_by(moves: list[ClassifiedCall]) -> set[str]:
    """Packages that an installer accepted, which therefore exist."""
    tried = (move for move in moves if "install" in (move.command or ""))
    accepted = (
        m for m in tried if m.call.status is not Status.FAILED and not _UNKNOWN_PACKAGE.search(m.output)
    )
    return {name for move in accepted for command in filter(installs, move.commands) for name in command.args}


def started_by(moves: list[ClassifiedCall]) -> set[str]:
    """Programs that ran well at some time, which therefore exist."""
    fine = (m for m in moves if m.call.status is Status.OK and m.output and "not found" not in m.output)
    return {command.program for move in fine for command in move.commands if not command.guarded}


def _texts(move: ClassifiedCall) -> list[str]:
    if not move.command:
        return [] if REMOVING_TOOL.search(move.call.tool) else move.texts
    texts, unstarted = [], unstarted_programs(move.output[-1000:])
    for command in move.commands:
        texts += [command.heredoc or "", *(target.text for target in command.outputs)]
        leaves_nothing = command.name in REMOVERS or command.name in _READERS or runs_tests(command)
        if not leaves_nothing and command.program not in unstarted:
            texts += [command.program, *command.args] if "/" in command.program else command.args
    return texts
