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


def first_named(calls: list[ClassifiedCall]) -> dict[str, int]:
    """The first step to give each name, written without a leading `./`. Its own files are among them."""
    steps: dict[str, int] = {}
    for call in reversed(calls):
        if call.action in (Action.WRITE, Action.EXECUTE):
            names = set(_NAME.findall("\n".join(_texts(call))))
            steps.update({name.removeprefix("./"): call.step.number for name in names})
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


def sources_of(calls: list[ClassifiedCall]) -> dict[str, str]:
    """The text with which the agent last wrote each file whole, by the file's base name."""
    sources = {}
    for call in calls:
        if isinstance(call.operation, WriteFile) and not call.operation.append:
            sources[basename(call.operation.path)] = call.operation.content or ""
        elif call.action is Action.WRITE and "<<" in (call.command or ""):
            for command in call.commands:
                sources |= {basename(target.text): command.heredoc or "" for target in command.outputs}
    return sources


def installs(command: Command) -> bool:
    return bool(_INSTALLER.search(command.opening))


def runs_tests(command: Command) -> bool:
    return bool(_TEST_RUNNER.search(command.opening)) and not installs(command)


def installed_by(calls: list[ClassifiedCall]) -> set[str]:
    """Packages that an installer accepted, which therefore exist."""
    tried = (call for call in calls if "install" in (call.command or ""))
    accepted = (
        c for c in tried if c.raw.status is not Status.FAILED and not _UNKNOWN_PACKAGE.search(c.output)
    )
    return {name for call in accepted for command in filter(installs, call.commands) for name in command.args}


def started_by(calls: list[ClassifiedCall]) -> set[str]:
    """Programs that ran well at some time, which therefore exist."""
    fine = (c for c in calls if c.raw.status is Status.OK and c.output and "not found" not in c.output)
    return {command.program for call in fine for command in call.commands if not command.guarded}


def _texts(call: ClassifiedCall) -> list[str]:
    if not call.command:
        return [] if REMOVING_TOOL.search(call.raw.tool) else call.texts
    texts, unstarted = [], unstarted_programs(call.output[-1000:])
    for command in call.commands:
        texts += [command.heredoc or "", *(target.text for target in command.outputs)]
        leaves_nothing = command.name in REMOVERS or command.name in _READERS or runs_tests(command)
        if not leaves_nothing and command.program not in unstarted:
            texts += [command.program, *command.args] if "/" in command.program else command.args
    return texts
