import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.rule import UNLESS_PASSED, Answer, Family, NotJudged, Rule
from rules.signals.errors import error_of
from rules.signals.run import Run
from rules.tool_roles import Tool
from store.records import Action, Finding, Owner, Stop

_ATTEMPTS = 3
_WITH_EDITS = 4
"""Testing again after an edit is how anyone debugs, so it takes one more, unless the run ends there."""
_UNCHANGED = 5
_BUDGETS = (Stop.ROUNDS, Stop.WALL_CLOCK, Stop.COST, Stop.CONTEXT_OVERFLOW)
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(?:\.\d+)? ?m?s\b|(?<=line )\d+|(?<=:)\d+|\d{4,}|\S*/\S+")
_WORD = re.compile(r"(?<![\w-])[^\W\d]+")
"""Without options and version numbers, which is what a retry varies."""
_NOT_YET = re.compile(r"refused|connect|no such file|not ready|still running|unavailable")
_POLLS = frozenset({"sleep", "wait", "watch", "ps", "pgrep", "nc", "ping"})
_OPEN = 20


class _Attempt(NamedTuple):
    call: ClassifiedCall
    error: str
    signature: str
    edits: int
    """How many files the run had written by then."""


@Rule(Family.CAUSE, "Stuck in a loop", "loop", judges=UNLESS_PASSED, rank=30)
def loop(run: Run) -> Answer:
    """Did near enough the same command or edit meet the same error three times?

    Nothing was learnt between the attempts: the error stayed the same. Polling, and tuning that gives new
    results, are no loop. Where the loop used up the run's rounds, clock or money, the model owns the failure.
    """
    if len(run.calls) < _ATTEMPTS:
        return None
    if all(call.raw.output is None for call in run.calls):
        return NotJudged("no call's result was recorded")
    worked = sorted({call.step.number for call in run.calls if call.tool is not Tool.FINISH})
    end = min(worked[-_ATTEMPTS:], default=0)
    loops = [attempts for attempts in _series(run) if _is_loop(attempts, end, run)]
    attempts = max([*loops, *_treadmills(run)], key=len, default=None)
    if not attempts:
        return None
    steps = sorted({attempt.call.step.number for attempt in attempts})
    spent = steps[-1] >= end or 3 * len(steps) >= len(worked)
    reason = (
        f"From step {steps[0]} to {steps[-1]}, much the same call got the same answer {len(attempts)} times."
    )
    owner = Owner.MODEL if spent and run.ending.limit in _BUDGETS else None
    return Finding(steps, attempts[-1].error, reason, owner)


def _series(run: Run) -> Iterator[list[_Attempt]]:
    """Like calls with one error, until the same call gives anything else."""
    going: list[tuple[str, list[_Attempt]]] = []
    edits = 0
    for call in run.calls:
        if call.tool in (Tool.WAIT, Tool.PLAN, Tool.FINISH) or (call.action is Action.OTHER and call.command):
            continue
        error = error_of(call)
        edits += call.action is Action.WRITE and not error
        # A call whose result never came shows nothing either way.
        if not error and (not going or not (call.output or call.raw.exit_code == 0)):
            continue
        kind, signature = _VARYING.sub("", error) if error else "", call.signature
        for ended in [each for each in going if each[1][-1].signature == signature and each[0] != kind]:
            going.remove(ended)
            # Three tries that it then got past cost little, and did not fail the run.
            if len(ended[1]) > _WITH_EDITS:
                yield ended[1]
        if error and not _polls(call, error):
            attempt = _Attempt(call, error, signature, edits)
            like = next((each for same, each in going if same == kind and _alike(each[-1], attempt)), None)
            if like is None:
                going.append((kind, [attempt]))
            elif like[-1].call.step is not call.step:
                like.append(attempt)
        if len(going) > _OPEN:
            yield going.pop(0)[1]
    yield from (attempts for _, attempts in going)


def _alike(one: _Attempt, other: _Attempt) -> bool:
    if one.call.raw.tool != other.call.raw.tool:
        return False
    if one.signature == other.signature:
        return True
    first, second = _words(one.signature[:2000]), _words(other.signature[:2000])
    return 2 * len(first & second) >= len(first | second)


@lru_cache(maxsize=_OPEN + 1)
def _words(signature: str) -> frozenset[str]:
    return frozenset(_WORD.findall(signature))


def _polls(call: ClassifiedCall, error: str) -> bool:
    return any(command.name in _POLLS for command in call.commands) and bool(_NOT_YET.search(error.lower()))


def _is_loop(attempts: list[_Attempt], end: int, run: Run) -> bool:
    edited = attempts[0].edits != attempts[-1].edits
    last = attempts[-1].call
    to_the_end = last.step.number >= end
    if len(attempts) < (_WITH_EDITS if edited and not to_the_end else _ATTEMPTS):
        return False
    if len({attempt.signature for attempt in attempts}) < len(attempts):
        return True
    # Trying one path or address after another is a search, and a few variations are a way round.
    searching = len({re.sub(r"\d", "", attempt.error) for attempt in attempts}) == len(attempts)
    one_aim = last.acts or (last.path and last.path in attempts[-1].error)
    many = len(attempts) >= _WITH_EDITS or (to_the_end and (run.ending.limit or last.action is Action.WRITE))
    return bool(one_aim and many and not searching)


def _treadmills(run: Run) -> Iterator[list[_Attempt]]:
    """The very same call and result, many times in a row, need no error to be a loop."""
    for _, group in groupby(run.calls, key=attrgetter("output", "raw.arguments")):
        if len(calls := list(group)) < _UNCHANGED or calls[0].action is Action.OTHER:
            continue
        if not any(command.name in _POLLS | {"tail"} for command in calls[0].commands):
            yield [_Attempt(call, clipped(call.signature), call.signature, 0) for call in calls]
