"""What a rule declares, and what it may answer."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from store.records import Finding, Outcome, Owner

if TYPE_CHECKING:
    from rules.signals.run import Run

FAILURES = (Outcome.FAILED, Outcome.ERRORED)
UNLESS_PASSED = (*FAILURES, Outcome.UNKNOWN)


class Family(StrEnum):
    TAG = "tag"
    CAUSE = "cause"
    AUDIT = "audit"
    OWN = "own"


class NotJudged(NamedTuple):
    cause: str


type Answer = Finding | NotJudged | None
type Judge = Callable[[Run], Answer]


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    family: Family
    title: str
    short: str
    """At most six characters, for the grid."""
    question: str
    explanation: str
    judges: tuple[Outcome, ...]
    blames: Owner | None
    """Unless the finding names an owner of its own."""
    rank: int
    """Of a trial's findings that blame someone, the highest names its owner. A family is listed by it too."""
    judge: Judge


def rule(
    family: Family,
    title: str,
    short: str = "",
    *,
    judges: tuple[Outcome, ...] = FAILURES,
    blames: Owner | None = None,
    rank: int = 0,
) -> Callable[[Judge], Rule]:
    """The function's name is the id. Its docstring is the question, a blank line, and the explanation.

    The arguments may use only the names in this file, which is all that the registry loads.
    """

    def declare(judge: Judge) -> Rule:
        name, (question, _, rest) = judge.__name__, (judge.__doc__ or "").partition("\n")
        explanation = " ".join(rest.split())
        return Rule(
            name, family, title, short or name[:6], question, explanation, judges, blames, rank, judge
        )

    return declare
