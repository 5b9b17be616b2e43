"""What a step's timestamp marks: the request to the model, its reply, or the results of the reply's calls.

A step with nothing but a timestamp is taken to be stamped at its reply, as most agents do it.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

from store.readers.values import number
from store.records import Source, Step, Trial

_RAN_FOR = re.compile(r"(?:^Wall time:? |<command_execution_time>)(\d{1,6}(?:\.\d{1,9})?) second", re.M)
_HEADER = 200
_AT_ONCE_S = 0.25
"""No model replies sooner."""
_LONGEST_KEY_WAIT_S = 60.0
"""Terminus cuts longer waits to this. Some of its relatives do not."""
_ZONE_STEP_S, _ZONES_APART_S = 900, 26 * 3600


def stated_run_time(output: str | None) -> float | None:
    """From the header that some harnesses put on a command's result."""
    stated = output and output.find(" second", 0, _HEADER) > 0 and _RAN_FOR.search(output, 0, _HEADER)
    return float(stated[1]) if stated else None


def place_timestamps(steps: list[Step], run_times: dict[int, list[float]]) -> None:
    """`run_times`: by step number, the seconds that its calls are said to have taken."""
    line = [step for step in steps if step.timestamp and step.parent is None]
    if any(call.on_screen for step in line for call in step.calls):
        _place_by_key_waits(line)
        return
    at_request = _stamped_at_request(line)
    for step in line:
        stated = run_times.get(step.number)
        ran = sum(stated) if stated and len(stated) == len(step.calls) else None
        if at_request and step.source is Source.AGENT:
            step.asked_at = step.timestamp
            step.replied_at = None if ran is None else _shifted(step.answered_at, -ran)
        elif ran is not None and not step.answered_at:
            step.replied_at, step.answered_at = step.timestamp, _shifted(step.timestamp, ran)


def _stamped_at_request(line: list[Step]) -> bool:
    """Such replies bear nearly the time of the prompt or result before them."""
    delays = [
        (step.timestamp - since).total_seconds()
        for before, step in pairwise(line)
        if step.source is Source.AGENT
        and step.timestamp
        and (since := before.answered_at if before.source is Source.AGENT else before.timestamp)
    ]
    if delays == [0] and len(line) > 2:
        return False  # An export that knew no time for the prompt gave it the first reply's.
    return 2 * sum(0 <= delay < _AT_ONCE_S for delay in delays) > len(delays)


def _place_by_key_waits(line: list[Step]) -> None:
    """A terminal agent says how long to wait after its keys. The gap with room for that holds the calls."""
    times = [step.timestamp for step in line if step.timestamp]
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    waits = [[max(number(call.arguments.get("duration")) or 0, 0) for call in step.calls] for step in line]

    def fitting(room: list[float]) -> list[float] | None:
        for longest in (math.inf, _LONGEST_KEY_WAIT_S):
            totals = [sum(min(wait, longest) for wait in own) for own in waits]
            if all(total <= gap for total, gap in zip(totals, room, strict=True)):
                return totals
        return None

    before = fitting([math.inf, *gaps])
    if not before and (after := fitting([*gaps, math.inf])):
        for step, waited in zip(line, after, strict=True):
            if any(call.output is not None for call in step.calls):
                step.replied_at, step.answered_at = step.timestamp, _shifted(step.timestamp, waited)
        return
    for index, step in enumerate(line):
        if step.calls:
            # Where the waits fit nowhere, the harness goes on as soon as a command ends.
            step.answered_at = step.timestamp
            step.replied_at = _shifted(step.timestamp, -before[index]) if before else None


def apply_request_times(milliseconds: object, trial: Trial) -> None:
    """Terminus lists how long each request to the model took."""
    line = [step for step in trial.steps if step.parent is None]
    pairs = [(before, step) for before, step in pairwise(line) if step.source is Source.AGENT]
    if not isinstance(milliseconds, list) or len(milliseconds) != len(pairs):
        return
    for (before, step), took in zip(pairs, map(number, milliseconds), strict=True):
        replied = _shifted(before.timestamp, took / 1000) if took else None
        if replied and step.answered_at and step.answered_at == step.timestamp:
            step.replied_at = min(replied, step.answered_at)


def align_start(trial: Trial) -> None:
    """The result and the steps may each be in a time zone of their own, and not name it."""
    first = next(filter(None, (step.timestamp or step.answered_at for step in trial.steps)), None)
    if not (first and trial.agent_started_at and trial.agent_s) or trial.fork:
        return
    lead = (first - trial.agent_started_at).total_seconds()
    if not -60 <= lead <= trial.agent_s:
        zoned = abs(lead) < _ZONES_APART_S and lead % _ZONE_STEP_S <= trial.agent_s
        trial.agent_started_at = _shifted(first, -(lead % _ZONE_STEP_S)) if zoned else None


def _shifted(moment: datetime | None, seconds: float) -> datetime | None:
    with suppress(OverflowError):
        return moment and moment + timedelta(seconds=seconds)
    return None
