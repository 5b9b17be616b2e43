"""A run so far as numbers, from nothing but what the agent said and was shown."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from itertools import pairwise
from math import log1p
from typing import NamedTuple

from store.records import Call, Source, Status, Step

VERSION = 1
"""Raise it whenever a feature's value changes: a router fitted on the old values is then refused."""

RECENT = 5
"""In actions: an observation and the four after it, which is the longest default delay."""

_READ = 4000
_WORD = re.compile(r"\w+")


class Features(NamedTuple):
    # Repetition
    action_repeated: float
    repeated_actions: float
    thought_overlap: float
    repeated_thoughts: float
    # No-ops
    no_op: float
    recent_no_ops: float
    no_ops: float
    # Novelty of observations
    novelty: float
    least_novelty: float
    recycled_results: float
    # Agreement of observation with action
    agreement: float
    least_agreement: float
    mean_agreement: float
    late_results: float
    # Progress
    task_covered: float
    goal_seen: float
    goal_acted_on: float
    kinds_of_action: float
    # Context and budget
    turns_used: float
    context_size: float


NAMES = Features._fields


class _Exchange(NamedTuple):
    action: str
    result: str
    asked: Set[str]
    answered: Set[str]
    no_op: bool


def features(steps: Sequence[Step], turn_limit: int) -> Features:
    """The state after the last of these steps."""
    turns = [step for step in steps if step.source is Source.AGENT]
    done = [_exchange(call) for step in turns for call in step.calls if call.output is not None]
    thoughts = [step.reasoning + step.message for step in turns]
    task = next((step.message.strip() for step in steps if step.source is Source.USER), "")
    goal = _terms(task.rpartition("\n")[2])
    acted, seen = set[str]().union(*(e.asked for e in done)), set[str]().union(*(e.answered for e in done))

    repeats = _repeats(e.action for e in done)
    # The same text as before, though this action has never had it for an answer.
    recycled = [
        text and not both
        for text, both in zip(
            _repeats(e.result for e in done), _repeats((e.action, e.result) for e in done), strict=True
        )
    ]
    novelty = _novelty(set(_terms(task)), done)
    agreement = [_share(e.asked, e.answered) for e in done]
    late = [
        any(_share(earlier.asked, e.answered) > agreement[n] for earlier in done[max(n - 2, 0) : n])
        for n, e in enumerate(done)
    ]
    no_ops = [e.no_op for e in done]
    said = sum(len(step.message) + len(step.reasoning) + len(step.feedback) for step in steps)
    return Features(
        action_repeated=_mean(repeats[-1:]),
        repeated_actions=_mean(repeats),
        thought_overlap=_share(_terms(thoughts[-1]), _terms(thoughts[-2])) if len(thoughts) > 1 else 0.0,
        repeated_thoughts=_mean(_repeats(filter(None, thoughts))),
        no_op=_mean(no_ops[-1:]),
        recent_no_ops=sum(no_ops[-RECENT:]),
        no_ops=_mean([*no_ops, *(True for step in turns if not step.calls)]),
        novelty=_mean(novelty[-1:]),
        least_novelty=min(novelty[-RECENT:], default=0.0),
        recycled_results=sum(recycled[-RECENT:]),
        agreement=_mean(agreement[-1:]),
        least_agreement=min(agreement[-RECENT:], default=0.0),
        mean_agreement=_mean(agreement),
        late_results=sum(late[-RECENT:]),
        task_covered=_share(_terms(task), acted),
        goal_seen=_share(goal, seen),
        goal_acted_on=_share(goal, acted),
        kinds_of_action=len({e.action.partition(" ")[0] for e in done}),
        turns_used=len(turns) / turn_limit,
        context_size=log1p(said + sum(len(e.action) + len(e.result) for e in done)),
    )


def _exchange(call: Call) -> _Exchange:
    # Sorted, since a stored call need not keep the order in which the model wrote its arguments.
    values = [str(call.arguments[name]) for name in sorted(call.arguments)]
    action, result = " ".join(values if len(values) == 1 else [call.tool, *values]), call.output or ""
    no_op = call.status is Status.FAILED or not result.strip()
    return _Exchange(action, result, _terms(action), _terms(result), no_op)


@lru_cache(maxsize=512)
def _terms(text: str) -> frozenset[str]:
    """Words and neighbouring words: `shelf 1` and `shelf 2` must differ by more than a digit."""
    words = _WORD.findall(text[:_READ].lower())
    return frozenset([*(word for word in words if len(word) > 2), *map(" ".join, pairwise(words))])


def _novelty(known: set[str], done: Sequence[_Exchange]) -> list[float]:
    shares = []
    for exchange in done:
        shares.append(_share(exchange.answered, exchange.answered - known))
        known |= exchange.answered
    return shares


def _repeats(items: Iterable[object]) -> list[bool]:
    first: dict[object, int] = {}
    return [first.setdefault(item, n) != n for n, item in enumerate(items)]


def _share(terms: Set[str], within: Set[str]) -> float:
    return len(terms & within) / len(terms) if terms else 0.0


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0
