"""The ending, from the exception, the recorded stop and the last reply, in that order of trust."""

from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.signals.claims.judge import announces_work, judge
from rules.signals.ending.exceptions import Broken, broken_by, quoted, stop_of
from rules.signals.ending.last_steps import awaits_confirmation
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
BROKEN_OFF = "the trajectory breaks off after a call, and no file says why"


class Ending(NamedTuple):
    by: EndedBy
    step: int | None = None
    """The last step, or the reply that shows the limit."""
    limit: Stop | None = None
    evidence: str = ""
    cause: str = ""
    """Why the ending is neither a choice nor a limit."""
    overrun: str = ""
    """The record of a time-out that came after the agent had finished."""


def ending_of(trial: Trial, line: list[Step], finishes: list[ClassifiedCall]) -> Ending:
    last = line[-1].number if line else None
    reply = next((step for step in reversed(line) if step.source is Source.AGENT), None)
    if trial.running:
        return Ending(EndedBy.OTHER, last, cause="it is still running")
    if trial.stop is Stop.CANCELLED or (trial.crash and stop_of(trial.crash) is Stop.CANCELLED):
        return Ending(EndedBy.OTHER, last, cause="it was cancelled")
    if limited := _by_limit(trial, line, reply):
        if limited.limit is Stop.WALL_CLOCK and reply and _had_finished(reply, line, finishes):
            return Ending(EndedBy.CHOICE, reply.number, overrun=limited.evidence)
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
        return Ending(EndedBy.OTHER, last, cause=BROKEN_OFF)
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


def _had_finished(reply: Step, line: list[Step], finishes: list[ClassifiedCall]) -> bool:
    """The agent had said its last word, and nothing asked it to go on."""
    if any(step.source is Source.USER for step in line if step.number > reply.number):
        return False
    if reply.calls:
        return bool(finishes) and finishes[-1].step is reply and not awaits_confirmation(finishes)
    if reply.feedback or limit_in(reply) or not reply.message.strip():
        return False
    if reply.stop is Stop.FINISHED:
        return not announces_work(reply.message)
    return judge(reply.message).claim is Claim.CLAIMED


def _cut_short(crash: Crash, reply: Step) -> bool:
    """Some files give a reply's words and its calls as two steps, so a crash may fall between them."""
    if broken_by(crash, agent_replied=True) is Broken.VERIFIER:
        return False
    return bool(reply.calls) or judge(reply.message).claim is not Claim.CLAIMED
