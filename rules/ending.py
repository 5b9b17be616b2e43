"""How a run ended: by the agent's choice, by a limit, or otherwise."""

import re
from typing import NamedTuple

from rules.exceptions import Broken, broken_by, model_error, stop_of
from rules.moves import Move
from rules.quoting import clipped, line_at
from rules.tools import Tool
from store.records import Crash, EndedBy, Source, Status, Step, Stop, Trial

LIMITS = {
    Stop.OUTPUT_LENGTH: "the limit on a reply's length",
    Stop.ROUNDS: "the limit on rounds",
    Stop.WALL_CLOCK: "the time limit",
    Stop.COST: "the cost limit",
    Stop.CONTEXT_OVERFLOW: "a full context window",
    Stop.DROPPED_CALL: "a tool call that the harness dropped",
    Stop.MODEL_ERROR: "an error from the model's server",
}

_CALL_MARKUP = re.compile(
    r"<\|tool_calls?_(?:section_|argument_)?(?:begin|end)\|>|<[|｜]tool▁calls?▁(?:begin|end)[|｜]>|<[|｜]DSML[|｜]"
    r"|</?(?:\w+:)?(?:tool_call|function_calls|tool_use|tool_code)>|<function=\w|<(?:\w+:)?invoke name=|</arg_value>"
    r"|\[TOOL_CALLS\]|<\|python_tag\|>|\bto=functions\.\w"
)
_BARE_CALL = re.compile(
    r'(?:```(?:json)?\s*)?\[?\{\s*"(?:name|tool)":\s*"[\w.-]+",\s*"(?:arguments|parameters)":'
)
_ERROR_REPLY = re.compile(
    r"(?i)\W{0,4}(?:(?:API|LLM|model|provider) (?:request |call )?(?:error|failed)\b\s*[:(\d]|litellm\.\w+"
    r"|\w*(?:RateLimit|BadRequest|APIConnection|InternalServer)Error\b|error code: [45]\d\d|(?:HTTP |error:? )[45]\d\d\b"
    r"|prompt is too long|context overflow|credit balance is too low|invalid api key|request timed out"
    r"|(?:API )?rate limit (?:reached|exceeded)|quota exceeded|you(?:'ve| have) hit your (?:\w+ )?limit"
    r"|you exceeded your current quota|\w+ (?:AI )?usage limit reached|stream (?:error|disconnected)"
    r"|LLM request timed out|connection error\.?$|[45]\d\d (?:status code|too many requests|provider returned|\{))"
)
_OUT_OF_ROUNDS = re.compile(
    r"(?i)\W{0,4}(?:error: |runtimeerror: )?(?:agent |the agent )?(?:reached|exceeded|hit|stopped due to) (?:the )?"
    r"(?:max(?:imum)?\.? (?:number of |session )?(?:turns|iterations?|steps|rounds|episodes)|(?:iteration|step|turn) limit)"
    r"|\W{0,4}max(?:imum)? (?:turns|iterations|steps|rounds) (?:reached|exceeded)"
)


_PARSE_COMPLAINT = re.compile(
    r"(?i)parsing errors?\b|(?:could not|failed to|unable to) parse|invalid json|format ?error|exactly one action"
    r"|not formatted correctly|malformed"
)
_WRITTEN_CALL = re.compile(
    r'"(?:commands?|keystrokes|arguments)"|<(?:commands|keystrokes|function|tool_call)|```'
)
_ASKS_AGAIN = re.compile(r"(?i)are you sure|\bconfirm|\bagain\b|\bbefore\b|\berror\b")


class Ending(NamedTuple):
    by: EndedBy
    step: int | None = None
    """The last step, or the reply that shows the limit."""
    limit: Stop | None = None
    evidence: str = ""
    cause: str = ""
    """Why the ending is neither a choice nor a limit."""


def main_line(trial: Trial) -> list[Step]:
    """Without subagents, and without the unanswered earlier calls that some files append after the end."""
    line = [step for step in trial.steps if step.parent is None]
    end = len(line)
    while end and line[end - 1].calls and all(call.output is None for call in line[end - 1].calls):
        end -= 1
    if 0 < end < len(line) and line[end - 1].source is Source.AGENT and not line[end - 1].calls:
        closed, called = line[end - 1].timestamp, line[-1].timestamp
        if closed and called and called < closed:
            return line[:end]
    return line


def ending_of(trial: Trial, line: list[Step], finishes: list[Move]) -> Ending:
    replies = [step for step in line if step.source is Source.AGENT]
    last = line[-1] if line else None
    number = last.number if last else None
    crash = trial.crash
    raised = stop_of(crash) if crash else None
    if trial.running:
        return Ending(EndedBy.OTHER, number, cause="it is still running")
    if Stop.CANCELLED in (raised, trial.stop):
        return Ending(EndedBy.OTHER, number, cause="it was cancelled")
    if crash and raised:
        return Ending(EndedBy.LIMIT, number, raised, quoted(crash))
    if replies and (shown := _limit_in_reply(replies[-1])):
        return shown
    if trial.stop in LIMITS:
        return Ending(EndedBy.LIMIT, number, trial.stop, clipped(trial.stop_detail) or trial.stop.value)
    if last and not last.calls and _OUT_OF_ROUNDS.match(last.message):
        return Ending(EndedBy.LIMIT, number, Stop.ROUNDS, clipped(last.message))
    if not replies:
        cause = "the agent never replied" if trial.steps else "there is no trajectory"
        return Ending(EndedBy.OTHER, number, cause=f"{cause} ({crash.type})" if crash else cause)
    if trial.stop is Stop.FINISHED or finishes:
        return Ending(EndedBy.CHOICE, replies[-1].number)
    if (
        crash
        and broken_by(crash, agent_replied=True) is not Broken.VERIFIER
        and not _ends_in_prose(replies[-1])
    ):
        return Ending(EndedBy.OTHER, number, cause=f"it crashed ({crash.type})")
    if not replies[-1].calls:
        return Ending(EndedBy.CHOICE, replies[-1].number)
    return Ending(EndedBy.OTHER, number, cause="the trajectory breaks off after a call, and no file says why")


def quoted(crash: Crash) -> str:
    return clipped(f"{crash.type}: {crash.message}" if crash.message else crash.type)


def unparsed_call(reply: Step) -> str | None:
    """The harness's complaint about a call that it could not read. An empty reply is no call."""
    complaint = None if reply.calls else _PARSE_COMPLAINT.search(reply.feedback[:500])
    return clipped(reply.feedback) if complaint and _WRITTEN_CALL.search(reply.message) else None


def finish_calls(moves: list[Move]) -> list[Move]:
    """The finish calls that stand: those after the last work, else the last one that was accepted."""
    own = [move for move in moves if move.step.parent is None and move.tool is not Tool.PLAN]
    last_work = next((move.step.number for move in reversed(own) if move.tool is not Tool.FINISH), 0)
    finishes = [move for move in own if move.tool is Tool.FINISH and move.call.status is not Status.FAILED]
    accepted = [move for move in finishes if move.call.output and not _ASKS_AGAIN.search(move.output[-2000:])]
    return [move for move in finishes if move.step.number >= last_work] or accepted[-1:]


def _ends_in_prose(reply: Step) -> bool:
    """The reply is known to be whole, so a crash came after it."""
    return not reply.calls and reply.stop is Stop.FINISHED


def _limit_in_reply(reply: Step) -> Ending | None:
    if reply.calls:
        return None
    words = reply.message.strip()
    if reply.stop in LIMITS:
        tail = (words or reply.reasoning.strip())[-200:]
        return Ending(EndedBy.LIMIT, reply.number, reply.stop, tail or reply.stop.value)
    if _ERROR_REPLY.match(words):
        return Ending(EndedBy.LIMIT, reply.number, model_error(words[:2000]), clipped(words))
    if markup := _stranded_call(words) or _stranded_call(reply.reasoning):
        return Ending(EndedBy.LIMIT, reply.number, Stop.DROPPED_CALL, markup)
    if complaint := unparsed_call(reply):
        return Ending(EndedBy.LIMIT, reply.number, Stop.DROPPED_CALL, complaint)
    return None


def _stranded_call(text: str) -> str | None:
    """Call markup that is used, not merely mentioned in backticks."""
    if _BARE_CALL.match(text):
        return clipped(text)
    for match in _CALL_MARKUP.finditer(text):
        if text[match.start() - 1 : match.start()] != "`":
            return line_at(text, match.start())
    return None
