"""A user's own tag, as the settings give it, and the answers that are kept apart from a trial's review."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from store.records.findings import Outcome, Owner

PATTERN_KEYS = (
    "command",
    "output",
    "tool",
    "arguments",
    "message",
    "reasoning",
    "source",
    "verifier",
    "text",
)


@dataclass(frozen=True, slots=True)
class OwnTag:
    """It has patterns, a query or a question."""

    title: str = ""
    patterns: Mapping[str, str] = field(default_factory=dict)
    """By one of PATTERN_KEYS."""
    sql: str = ""
    question: str = ""
    outcome: tuple[Outcome, ...] = ()
    """Empty for all."""
    owner: Owner | None = None

    @property
    def meaning(self) -> str:
        matched = " and ".join(f"{key} matches {pattern}" for key, pattern in self.patterns.items())
        return " ".join((self.question or self.sql or matched).split())


@dataclass(slots=True)
class KeptAnswer:
    """What a query, a model or a command said of one trial. A new review leaves it as it is."""

    trial_id: int
    steps: list[int] = field(default_factory=list)
    evidence: str = ""
    reason: str = ""
    owner: Owner | None = None
    found: bool | None = True
    """None where the answer could not be used, and `reason` says why."""
    made_by: str | None = None
    """The model or the command."""
