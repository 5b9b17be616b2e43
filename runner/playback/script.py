"""Which of a trial's calls are done again, in what order, and for how long."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from rules.calls.classified import ClassifiedCall, classify_calls
from rules.calls.operations import (
    ApplyPatch,
    DeleteFile,
    EditFile,
    EditLines,
    RunCommand,
    TypeKeys,
    WriteFile,
)
from rules.settings import Settings
from rules.signals.ending.last_steps import main_line
from rules.tool_roles import Tool
from runner.agent.tools import TOOLS
from store.records import Fidelity, FileChange, Source, Status, Step, StepNote, Trial
from store.text import one_line

ADOPTED = "adopted"
"""The note on a step that a branch took over from another agent's trial."""
USUAL_LIMIT_S = 120
_UNTIMED_LIMIT_S = 600
_USUAL_WAIT_S = 10
_SLOWER = 3
"""How many times slower than the recorded machine this one may be."""
_MAY_CHANGE_FILES = (Tool.SHELL, Tool.WRITE, Tool.EDIT, Tool.PATCH, Tool.EXECUTE, Tool.UNKNOWN, Tool.DELEGATE)
_STILL_RUNNING = re.compile(
    r"(?i)still running|running (?:in (?:the )?background|with session)|no new output after|<status>running"
)
_TIMED_OUT = re.compile(r"(?i)timed out|\[stopped after|cancelled by timeout")
_KILLS = re.compile(r"(?i)kill|stop|terminate")


@dataclass(frozen=True, slots=True)
class PlannedCall:
    call: ClassifiedCall
    own: bool
    """A call of stepgrid's agent, whose own tools do it again."""
    took_s: float | None
    """From its step to the next, so with the model's time."""

    @property
    def left_running(self) -> bool:
        """The harness answered before the command had ended."""
        operation, call = self.call.operation, self.call.raw
        if isinstance(operation, RunCommand) and operation.background:
            return True
        return call.exit_code in (None, -1) and bool(_STILL_RUNNING.search(self._edges))

    @property
    def timed_out(self) -> bool:
        call = self.call.raw
        stopped = call.status is not Status.OK and call.exit_code in (None, -1, 124, 137, 143)
        return stopped and bool(_TIMED_OUT.search(self._edges))

    @property
    def kills(self) -> bool:
        call = self.call.raw
        return not self.call.operation and bool(_KILLS.search(f"{call.tool} {call.arguments.get('action')}"))

    @property
    def limit_s(self) -> float:
        """A command that ended gets time to end again. One that was stopped is stopped as it was."""
        if self.timed_out:
            return self._stated_s or self.took_s or USUAL_LIMIT_S
        took = _UNTIMED_LIMIT_S if self.took_s is None else _SLOWER * self.took_s
        return max(USUAL_LIMIT_S, self._stated_s or 0, took)

    @property
    def wait_s(self) -> float:
        """How long the run went on beside a command that had not ended."""
        return _USUAL_WAIT_S if self.took_s is None else self.took_s

    @property
    def _stated_s(self) -> float | None:
        arguments = self.call.raw.arguments
        stated = arguments.get("timeout_ms") or arguments.get("timeout")
        if not isinstance(stated, int | float) or not stated > 0:
            return None
        return stated / 1000 if "timeout_ms" in arguments or stated >= 5000 else stated

    @property
    def _edges(self) -> str:
        output = self.call.raw.output or ""
        return f"{output[:300]}\n{output[-300:]}"


@dataclass(slots=True)
class PlannedStep:
    """A step of the main line, with the calls of the subagents that it started."""

    number: int
    calls: list[PlannedCall] = field(default_factory=list)
    files: dict[str, FileChange] = field(default_factory=dict)
    """What the record says for certain about the files that it changed."""


@dataclass(slots=True)
class Script:
    steps: list[PlannedStep]
    skipped: list[StepNote]
    """Calls that may have changed something, and cannot be done again."""
    workdir: str | None


def script_of(trial: Trial, settings: Settings, files: Sequence[FileChange] = ()) -> Script:
    line = {step.number for step in main_line(trial)}
    top: dict[int, int] = {}
    for step in trial.steps:
        top[step.number] = step.number if step.parent is None else top.get(step.parent, step.parent)
    delegating = {step.parent for step in trial.steps}
    took, ours = _durations(trial.steps), trial.tools == [tool.name for tool in TOOLS]
    last = max((step.number for step in trial.steps if step.source is Source.AGENT), default=0)
    classified = classify_calls(trial, settings)
    cut_short = bool(trial.crash) or any(call.raw.output is not None for call in classified)
    calls: dict[int, list[PlannedCall]] = defaultdict(list)
    skipped, started = [], False
    for call in classified:
        step, raw = call.step, call.raw
        number, own = top[step.number], step.changes is not None or (ours and ADOPTED not in step.notes)
        planned = PlannedCall(call, own, took.get(step.number))
        unanswered = raw.output is None and raw.status is Status.UNKNOWN and not raw.on_screen
        if own:
            if not unanswered and raw.tool in ("bash", "write", "edit"):
                calls[number].append(planned)
        elif number not in line or (call.refused and not planned.timed_out):
            continue
        elif not _can_be_done(call):
            if started and (call.tool is Tool.WAIT or planned.kills):
                calls[number].append(planned)
            elif call.tool in _MAY_CHANGE_FILES and step.number not in delegating:
                skipped.append(StepNote(number, f"{one_line(raw.tool, 60)} cannot be replayed"))
        elif unanswered and step.number == last and cut_short and call.tool is not Tool.FINISH:
            skipped.append(StepNote(number, f"{one_line(raw.tool, 60)} has no result, so it was left out"))
        else:
            calls[number].append(planned)
            started |= planned.left_running
    steps = {number: PlannedStep(number, calls[number]) for number in sorted(calls)}
    for change in files:
        if planned_step := steps.get(top.get(change.step, 0)):
            planned_step.files.pop(change.path, None)
            if change.fidelity is Fidelity.EXACT and change.path.startswith("/"):
                planned_step.files[change.path] = change
    return Script(list(steps.values()), skipped, trial.workdir)


def _can_be_done(call: ClassifiedCall) -> bool:
    if isinstance(call.operation, WriteFile):
        return call.operation.content is not None
    return isinstance(call.operation, RunCommand | TypeKeys | EditFile | EditLines | DeleteFile | ApplyPatch)


def _durations(steps: Sequence[Step]) -> dict[int, float]:
    return {
        step.number: (later.timestamp - step.timestamp).total_seconds()
        for step, later in pairwise(steps)
        if step.timestamp and later.timestamp and later.timestamp > step.timestamp
    }
