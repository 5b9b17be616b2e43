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
    """Put `@Rule(...)` on a function named as the id, whose docstring is the question, then the explanation.

    The arguments may use only the names in this file, which is all that the registry loads.
    """

    family: Family
    title: str
    short: str
    """At most six characters, for the grid."""
    judges: tuple[Outcome, ...] = FAILURES
    blames: Owner | None = None
    """Unless the finding names an owner of its own."""
    rank: int = 0
    """Of a trial's findings that blame someone, the highest names its owner. A family is listed by it too."""
    needs_sandbox: bool = False
    """It speaks of commands or files, so a run that had neither is not judged."""
    id: str = ""
    question: str = ""
    explanation: str = ""
    judge: Judge = lambda run: None

    def __call__(self, judge: Judge) -> Judge:
        return judge
