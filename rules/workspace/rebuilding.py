"""Goes through a trial's calls, and lists what each step did to the files."""

from itertools import islice

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import RunCommand, TypeKeys
from rules.settings import Settings
from rules.tool_roles import Tool
from rules.workspace import file_tools
from rules.workspace.disk import Disk, TooManyPaths
from rules.workspace.path_context import PathContext
from rules.workspace.shell_calls import Shells
from rules.workspace.text import LOST
from store.records import Call, FileChange, Source, Status, Trial

_LATE = "a subagent did it, before some of the steps that are listed ahead of it"


def reconstruct(trial: Trial, calls: list[ClassifiedCall], settings: Settings) -> list[FileChange]:
    """Every change to a file, in step order. Changes that the runner recorded are taken as they are."""
    disk = Disk()
    shells = Shells(trial, calls, disk, settings)
    last = max((step.number for step in trial.steps if step.source is Source.AGENT), default=0)
    main_line, waiting = 0, iter(calls)
    try:
        for step in trial.steps:
            disk.start_step(step.number)
            own = list(islice(waiting, len(step.calls)))
            if step.parent is None:
                main_line = step.number
            if step.changes is not None:
                for change in step.changes:
                    disk.adopt(change)
            elif own:
                late = step.parent is not None and step.parent < main_line
                _rebuild(own, shells, _LATE if late else "", final=step.number == last)
                shells.end_step(step)
            disk.history.end_step()
    except TooManyPaths:
        disk.history.give_up(LOST.path, "rebuilding stopped here: the trial changes too many paths")
    return disk.history.changes()


def _rebuild(calls: list[ClassifiedCall], shells: Shells, step_doubt: str, final: bool) -> None:
    for call in calls:
        # Harnesses drop empty results, so a call without one worked if the agent went on.
        doubt = step_doubt or ("no result was recorded" if final and _unanswered(call.raw) else "")
        if shells.busy:
            shells.disk.doubt_all("a program in the background may have changed it")
        in_shell = call.tool in (Tool.SHELL, Tool.FINISH)
        if in_shell and isinstance(call.operation, TypeKeys):
            shells.type(call.step, call.raw, call.operation.text, doubt)
        elif in_shell and isinstance(call.operation, RunCommand) and not call.refused:
            shells.run(call.raw, call.operation, doubt)
        else:
            file_tools.apply(PathContext(shells.disk, shells.start, doubt), call)


def _unanswered(call: Call) -> bool:
    return call.output is None and call.status is Status.UNKNOWN and not call.on_screen
