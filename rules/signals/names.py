"""The names that the task gave, and that the agent gave in what it wrote, ran and installed."""

import re
from itertools import takewhile

from rules.calls.classified import ClassifiedCall
from rules.signals.commands import REMOVERS, REMOVING_TOOL, installs, runs_tests
from rules.signals.not_found import MAY_BE_ABSENT, unstarted_programs
from rules.signals.run import Run
from store.records import Source, Status

_NAME = re.compile(r"[\w./+-]+")
_UNKNOWN = re.compile("Unable to locate package|No matching distribution|no installation candidate")
_READERS = ("cat", "head", "tail", "sed", "wc", "grep", "nl")


def first_named(run: Run) -> dict[str, int]:
    """The first step to give each name, written without a leading `./`. Its own files are among them."""
    steps: dict[str, int] = {}
    for call in reversed(run.calls):
        if call.acts:
            names = set(_NAME.findall("\n".join(_texts(call))))
            steps.update({name.removeprefix("./"): call.step.number for name in names})
    return steps


def given_names(run: Run) -> set[str]:
    """The words of the task, and the absolute paths in all that the agent was told before its first reply."""
    told = takewhile(lambda step: step.source is not Source.AGENT, run.trial.steps)
    return {
        name.rstrip(".")
        for step in told
        for name in _NAME.findall(step.message)
        if name[0] == "/" or (step.source is Source.USER and not {".", "/"} & set(name.rstrip(".")))
    }


def real_programs(run: Run) -> set[str]:
    """They exist: the task names them, an installer accepted them, or they ran well at some time."""
    names = set(run.once(given_names))
    for call in run.calls:
        status, output = call.raw.status, call.output
        if "install" in (call.command or "") and status is not Status.FAILED and not _UNKNOWN.search(output):
            names.update(*(command.args for command in filter(installs, call.commands)))
        if status is Status.OK and output and "not found" not in output:
            names.update(command.program for command in call.commands if not command.guarded)
    return names


def may_look_for(path: str, step: int, run: Run) -> bool:
    """Reading it assumes nothing: it is often absent, or the task or the agent's work so far names it."""
    if MAY_BE_ABSENT.search(path) or (path.startswith("/") and path in run.once(given_names)):
        return True
    return run.once(first_named).get(path.removeprefix("./"), step + 1) <= step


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
