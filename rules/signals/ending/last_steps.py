"""Where a run really ends, which is not always where its file does."""

import re

from rules.calls.classified import ClassifiedCall
from rules.tool_roles import Tool
from store.records import Source, Status, Step, Stop, Trial

_NOT_ACCEPTED = re.compile(
    r"(?i)are you sure|\b(?:confirm|again|before|error|not|continue|rejected|cannot|must|still|first)\b"
)


def main_line(trial: Trial) -> list[Step]:
    """Without subagents, and without the unanswered earlier calls that some files append after the end."""
    line = [step for step in trial.steps if step.parent is None]
    end = len(line)
    while end and line[end - 1].calls and all(call.output is None for call in line[end - 1].calls):
        end -= 1
    if 0 < end < len(line) and line[end - 1].source is Source.AGENT and not line[end - 1].calls:
        closed, called = line[end - 1], line[-1]
        if closed.timestamp and called.timestamp:
            return line[:end] if called.timestamp < closed.timestamp else line
        if closed.stop is Stop.FINISHED:
            return line[:end]
    return line


def finish_calls(calls: list[ClassifiedCall], line: list[Step]) -> list[ClassifiedCall]:
    """The finish calls that stand: those after the last work, else the last one that was accepted.

    None stands if the agent went on to other last words, having been turned down or done more work.
    """
    own = [call for call in calls if call.step.parent is None and call.tool is not Tool.PLAN]
    last_work = next((call.step.number for call in reversed(own) if call.tool is not Tool.FINISH), 0)
    finishes = [call for call in own if call.tool is Tool.FINISH and call.raw.status is not Status.FAILED]
    if not finishes:
        return []
    spoke = next((s.number for s in reversed(line) if s.source is Source.AGENT and s.message.strip()), 0)
    last = finishes[-1]
    if last.step.number >= last_work:
        given_up = spoke > last.step.number and _turned_down(last)
        return [] if given_up else [call for call in finishes if call.step.number >= last_work]
    accepted = last.output and not last.raw.on_screen and not _turned_down(last)
    return [last] if accepted and spoke <= last.step.number else []


def awaits_confirmation(finishes: list[ClassifiedCall]) -> bool:
    """A terminal agent's harness wants the finish call twice."""
    return len(finishes) == 1 and (finishes[0].raw.on_screen or _turned_down(finishes[0]))


def _turned_down(finish: ClassifiedCall) -> bool:
    return bool(_NOT_ACCEPTED.search(finish.output[-2000:]))
