"""The ending, from the exception, the recorded stop and the last reply, in that order of trust."""

from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.signals.claims.judge import judge
from rules.signals.ending.exceptions import Broken, broken_by, quoted, stop_of
from rules.signals.ending.replies import interrupted, limit_announced, limit_in
from store.records import Claim, Crash, EndedBy, Source, Step, Stop, Trial

LIMITS = {
    Stop.OUTPUT_LENGTH: "the limit on a reply's length",
    Stop.ROUNDS: "the limit on rounds",
    Stop.WALL_CLOCK: "the time limit",
    Stop.COST: "the cost limit",
    Stop.CONTEXT_OVERFLOW: "a full context window",
    Stop.DROPPED_CALL: "a tool call that the harness dropped",
    Stop.MODEL_ERROR: "an error from the model's server",
    Stop.REFUSAL: "a content filter or the model's refusal",
}


class Ending(NamedTuple):
    by: EndedBy
    step: int | None = None
    """The last step, or the reply that shows the limit."""
    limit: Stop | None = None
    evidence: str = ""
    cause: str = ""
    """Why the ending is neither a choice nor a limit."""


def ending_of(trial: Trial, line: list[Step], finishes: list[ClassifiedCall]) -> Ending:
    last = line[-1].number if line else None
    reply = next((step for step in reversed(line) if step.source is Source.AGENT), None)
    if trial.running:
        return Ending(EndedBy.OTHER, last, cause="it is still running")
    if trial.stop is Stop.CANCELLED or (trial.crash and stop_of(trial.crash) is Stop.CANCELLED):
        return Ending(EndedBy.OTHER, last, cause="it was cancelled")
    if limited := _by_limit(trial, line, reply):
        return limited
    if reply is None:
        cause = "the agent never replied" if line else "there is no trajectory"
        return Ending(EndedBy.OTHER, last, cause=f"{cause} ({trial.crash.type})" if trial.crash else cause)
    # After a finish call that more work followed, only a clean exit shows a choice.
    finished = bool(finishes) and not (trial.crash and reply.calls and finishes[-1].step is not reply)
    if trial.stop is Stop.FINISHED or finished:
        return Ending(EndedBy.CHOICE, reply.number)
    if trial.crash and _cut_short(trial.crash, reply):
        return Ending(EndedBy.OTHER, last, cause=f"it crashed ({trial.crash.type})")
    if trial.stop is Stop.CRASHED:
        return Ending(EndedBy.OTHER, last, cause=f"it crashed ({clipped(trial.stop_detail)})")
    if reply.stop is Stop.CANCELLED or interrupted(line[-1].message):
        return Ending(EndedBy.OTHER, last, cause="it was interrupted or killed")
    if reply.calls:
        return Ending(
            EndedBy.OTHER, last, cause="the trajectory breaks off after a call, and no file says why"
        )
    return Ending(EndedBy.CHOICE, reply.number)


def _by_limit(trial: Trial, line: list[Step], reply: Step | None) -> Ending | None:
    last = line[-1].number if line else None
    if trial.crash and (raised := stop_of(trial.crash)):
        return Ending(EndedBy.LIMIT, last, raised, quoted(trial.crash))
    shown = limit_in(reply) if reply else None
    if trial.stop in LIMITS and not (shown and shown[0] is trial.stop):
        return Ending(EndedBy.LIMIT, last, trial.stop, clipped(trial.stop_detail) or trial.stop.value)
    if reply and shown:
        return Ending(EndedBy.LIMIT, reply.number, *shown)
    if reply and line[-1].source is not Source.AGENT and (announced := limit_announced(line[-1].message)):
        return Ending(EndedBy.LIMIT, last, *announced)
    return None


def _cut_short(crash: Crash, reply: Step) -> bool:
    """Some files give a reply's words and its calls as two steps, so a crash may fall between them."""
    if broken_by(crash, agent_replied=True) is Broken.VERIFIER:
        return False
    return bool(reply.calls) or judge(reply.message).claim is not Claim.CLAIMED
