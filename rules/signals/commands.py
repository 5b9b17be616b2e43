"""What a call is for, where its action class does not say enough."""

import re
from posixpath import basename

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import WriteFile
from rules.shell import Command
from store.records import Action

REMOVERS = ("rm", "rmdir", "unlink")
REMOVING_TOOL = re.compile(r"(?i)delete|remove")
_INSTALLER = re.compile(
    r"\b(?:(?:apt|apt-get|apk|yum|dnf|brew|pip3?|pipx|uv|poetry|conda|mamba|p?npm|yarn|gem|bundle|opam|cargo)"
    r"(?: -\S+)* (?:install|add|update)|npm (?:i|ci)|uv sync|go get|dbt deps)\b"
)
_TEST_RUNNER = re.compile(
    r"\b(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|runtests"
    r"|(?:cargo|go|npm|yarn|pnpm|make|mvn|gradlew?|dotnet|dbt|mix)(?: run)? (?:test|check))\b"
)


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
