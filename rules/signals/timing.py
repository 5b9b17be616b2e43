"""Where a run's time went, step by step.

The run is a row of replies and calls, and each recorded time is a point in that row. The span between two
points often holds a reply and a command both. The reply then gets what a reply of its length took elsewhere
in the run, and the step is marked as estimated.
"""

from collections import defaultdict
from datetime import datetime
from itertools import filterfalse
from statistics import median_low
from typing import NamedTuple

from msgspec import Struct, field

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import TypeKeys
from rules.signals.programs import is_quick, is_wait
from rules.signals.run import Run
from rules.tool_roles import Tool
from store.records import Claim, Source, Spent, Step, Stop

_CHARACTERS_A_TOKEN = 3.5
_REQUEST_TOKENS = 100
"""A request takes about as long to start as this many tokens take to write."""
_INSTANT_S = 0.005
_NO_LIMIT = 1e9


class Timing(NamedTuple):
    steps: dict[int, Spent]
    """By step number. A step whose time no file shows is left out."""
    pace: float | None = None
    """The model's usual seconds a token."""
    unanswered_s: float = 0
    """The wait for a reply that never came, which is part of the last step's model time."""


class _Span(Struct):
    replies: list[Step] = field(default_factory=list)
    """One reply may be written as several steps."""
    calls: list[ClassifiedCall] = field(default_factory=list)
    """Those that can take time."""
    blurred: bool = False
    """It holds several rounds, between which no time was recorded."""
    seconds: float = 0
    step: int = 0
    """The step that it ends at."""


def split_time(run: Run) -> Timing:
    spans, tail = _spans(run)
    if tail is None:
        return Timing({})
    clear = (span for span in spans if span.replies and not span.calls and not span.blurred)
    paces = sorted(span.seconds / length_of(span.replies) for span in clear if span.seconds > _INSTANT_S)
    # Whatever a reply takes beyond this goes to the commands, so the median would flatter the model.
    pace = paces[3 * (len(paces) - 1) // 4] if paces else None
    spent: dict[int, Spent] = defaultdict(Spent)
    for span in spans:
        _share(span, pace, spent)
    unanswered = _share_tail(run, tail, pace, spent) if tail.seconds > 0 else 0
    return Timing(dict(spent), median_low(paces) if paces else None, unanswered)


def length_of(reply: list[Step]) -> float:
    """In tokens, with an allowance for the start of the request."""
    counted = sum(step.output_tokens or 0 for step in reply)
    return _REQUEST_TOKENS + (counted or sum(map(_characters, reply)) / _CHARACTERS_A_TOKEN)


def _characters(step: Step) -> int:
    given = [len(str(value)) for call in step.calls for value in call.arguments.values()]
    return len(step.message) + len(step.reasoning) + sum(given)


def _spans(run: Run) -> tuple[list[_Span], _Span | None]:
    """Those between recorded times, and the one after the last. That is None where the times are useless."""
    spans, span, start = list[_Span](), _Span(), run.trial.agent_started_at
    first: datetime | None = None
    now: datetime | None = None

    def reach(time: datetime | None, step: Step) -> None:
        nonlocal span, first, now
        if time is None:
            return
        if now is None:
            first = now = min(start, time) if start else time
            span.blurred |= start is None
        elif start and now < start <= time:
            now = start  # The steps so far were restored from an earlier run.
        if time > now:
            span.seconds, now = (time - now).total_seconds(), time
        span.step = step.number
        spans.append(span)
        span = _Span()

    last_reply = None
    for step in run.line:
        if step.source is not Source.AGENT:
            reach(step.timestamp, step)
            continue
        reach(step.asked_at, step)
        replied = step.replied_at or (
            None if step.timestamp in (step.asked_at, step.answered_at) else step.timestamp
        )
        if replied and replied == last_reply and spans[-1].replies:
            spans[-1].replies.append(step)
        else:
            span.blurred |= bool(span.replies and span.calls)
            span.replies.append(step)
            reach(replied, step)
        last_reply = replied
        span.calls += filterfalse(is_quick, run.by_step.get(step.number, ()))
        reach(step.answered_at, step)
    if first is None or now is None or _stamped_afterwards(run.line):
        return [], None
    trial = run.trial
    allowed = trial.time_limit_s if run.ending.limit is Stop.WALL_CLOCK or run.ending.overrun else None
    span.seconds = (trial.agent_s or allowed or 0) - (now - (start or first)).total_seconds()
    span.step = run.line[-1].number
    return spans, span


def _stamped_afterwards(line: list[Step]) -> bool:
    """Some exports stamp every step with the time of the export, or only one step at all."""
    if any(step.asked_at and step.asked_at != step.timestamp for step in line):
        return False
    times = [time for step in line if (time := step.timestamp or step.answered_at)]
    return len(line) > 2 and (
        len(times) < 2 or (max(times) - min(times)).total_seconds() < _INSTANT_S * len(times)
    )


def _share(span: _Span, pace: float | None, spent: dict[int, Spent]) -> None:
    if span.blurred and (span.replies or span.calls):
        spent[span.step].unknown_s += span.seconds
    elif not span.replies and not span.calls:
        spent[span.step].idle_s += span.seconds
    elif not span.calls:
        _to_reply(span.replies, span.seconds, spent)
    elif not span.replies:
        _to_calls(span.calls, span.seconds, spent)
    elif pace is None:
        spent[span.step].unknown_s += span.seconds
    else:
        ran = min(max(span.seconds - pace * length_of(span.replies), 0), _longest_run(span.calls))
        _to_reply(span.replies, span.seconds - ran, spent, estimated=True)
        _to_calls(span.calls, ran, spent, estimated=True)


def _share_tail(run: Run, tail: _Span, pace: float | None, spent: dict[int, Spent]) -> float:
    """Returns the part of it that went to a reply that never came."""
    last, left = spent[tail.step], tail.seconds
    finished = run.ending.overrun or (run.closing is not None and run.closing.claim is Claim.CLAIMED)
    still_running = any(call.raw.output is None and not call.output for call in tail.calls)
    if tail.blurred or run.trial.running:
        last.unknown_s += left
    elif still_running:
        _share(tail, pace, spent)
    elif run.ending.limit is Stop.WALL_CLOCK:
        # Commands that no time bounds may have taken as long as any before them.
        unseen = tail.calls or any(call.raw.on_screen for call in run.calls[-1:])
        usual = max(own.command_s + own.wait_s for own in spent.values()) if unseen else 0
        doubted = min(left, usual, _longest_run(tail.calls) if tail.calls else left)
        last.unknown_s += doubted
        last.model_s += left - doubted
        last.estimated |= bool(unseen)
        return 0 if tail.replies else left - doubted
    elif tail.calls or (tail.replies and finished and pace is None):
        last.unknown_s += left
    elif tail.replies:
        writing = min(left, pace * length_of(tail.replies)) if finished and pace else left
        _to_reply(tail.replies, writing, spent, estimated=True)
        last.idle_s += left - writing
    else:
        last.idle_s += left
    return 0


def _longest_run(calls: list[ClassifiedCall]) -> float:
    """The calls' own time limits, added up."""
    total = 0.0
    for call in calls:
        given = call.raw.arguments
        if isinstance(call.operation, TypeKeys) and call.operation.wait_s is not None:
            total += min(max(call.operation.wait_s, 0), _NO_LIMIT)
        elif (
            isinstance(limit := given.get("timeout") or given.get("timeout_ms"), int | float)
            and 0 < limit < _NO_LIMIT
        ):
            # The unit is not recorded, but a limit of over 83 minutes is unlikely.
            total += limit / 1000 if limit >= 5000 else limit
        else:
            return _NO_LIMIT
    return total


def _to_reply(reply: list[Step], seconds: float, spent: dict[int, Spent], estimated: bool = False) -> None:
    own = spent[(reply[0] if len(reply) == 1 else max(reply, key=_characters)).number]
    own.model_s += seconds
    own.estimated |= estimated


def _to_calls(
    calls: list[ClassifiedCall], seconds: float, spent: dict[int, Spent], estimated: bool = False
) -> None:
    for call in calls:
        own, part = spent[call.step.number], seconds / len(calls)
        own.estimated |= estimated
        if call.tool is Tool.DELEGATE:
            own.unknown_s += part  # A subagent's replies and commands.
        elif is_wait(call):
            own.wait_s += part
        else:
            own.command_s += part
