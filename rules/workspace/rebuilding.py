"""Goes through a trial's calls, and lists what each step did to the files."""

from rules.calls.classified import ClassifiedCall
from rules.calls.tools import Tool, command_of
from rules.settings import Settings
from rules.workspace import file_tools
from rules.workspace.disk import Disk, Exhausted
from rules.workspace.path_context import PathContext
from rules.workspace.shell_calls import Shells
from rules.workspace.text import LOST
from store.records import Call, FileChange, Source, Status, Step, Trial

_LATE = "a subagent did it, before some of the steps that are listed ahead of it"


def reconstruct(trial: Trial, moves: list[ClassifiedCall], settings: Settings) -> list[FileChange]:
    """Every change to a file, in step order. Changes that the runner recorded are taken as they are."""
    disk = Disk()
    shells = Shells(trial, disk, settings)
    last = max((step.number for step in trial.steps if step.source is Source.AGENT), default=0)
    main_line, every_tool = 0, (move.tool for move in moves)
    try:
        for step in trial.steps:
            disk.start_step(step.number)
            tools = [next(every_tool) for _ in step.calls]
            if step.parent is None:
                main_line = step.number
            if step.changes is not None:
                for change in step.changes:
                    disk.adopt(change)
            elif tools:
                late = step.parent is not None and step.parent < main_line
                _rebuild(step, tools, shells, _LATE if late else "", final=step.number == last)
            disk.history.end_step()
    except Exhausted:
        disk.history.give_up(LOST.path, "rebuilding stopped here: the trial changes too many paths")
    return disk.history.changes()


def _rebuild(step: Step, tools: list[Tool], shells: Shells, step_doubt: str, final: bool) -> None:
    disk, settings = shells.disk, shells.settings
    for call, tool in zip(step.calls, tools, strict=True):
        # Harnesses drop empty results, so a call without one worked if the agent went on.
        doubt = step_doubt or ("no result was recorded" if final and _unanswered(call) else "")
        if shells.busy:
            disk.doubt_all("a program in the background may have changed it")
        text = command_of(call, settings)
        if text is not None and (tool is Tool.SHELL or tool is Tool.FINISH):
            shells.run(step, call, text, doubt)
        else:
            file_tools.apply(PathContext(disk, shells.start, doubt), call, tool)
    shells.end_step(step)


def _unanswered(call: Call) -> bool:
    return call.output is None and call.status is Status.UNKNOWN and not call.on_screen
