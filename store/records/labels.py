"""People's corrections, and the tags that stand after them."""

import getpass
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from uuid import uuid4

from store.records.findings import Claim, Review
from store.records.replay import Replay
from store.records.trial import Trial


class Verdict(StrEnum):
    CONFIRM = "confirm"
    REJECT = "reject"
    ADD = "add"
    CLAIM = "claim"


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


@dataclass(slots=True)
class Label:
    trial_key: str
    trial_digest: str | None
    verdict: Verdict
    tag: str | None = None
    """A rule's id, or a name of the person's own. None for a claim."""
    claim: Claim | None = None
    steps: list[int] = field(default_factory=list)
    note: str = ""
    author: str = field(default_factory=getpass.getuser)
    label_id: str = field(default_factory=lambda: str(uuid4()))
    created_at: datetime = field(default_factory=utc_now)
    withdrawn_at: datetime | None = None


@dataclass(slots=True)
class StandingTag:
    """A row of the `findings` view."""

    tag: str
    steps: list[int]
    evidence: str
    reason: str
    origin: str
    """rule or human."""
    family: str = "tag"


@dataclass(slots=True)
class Suspect:
    """A row of the `suspects` view: a step to read first."""

    step: int
    reason: str
    guess: bool


@dataclass(slots=True)
class Judgement:
    """What the rules found on one labelled trial, beside its labels, oldest first, none withdrawn."""

    found: list[str]
    claim: Claim | None
    labels: list[Label]
    unasked: list[str] = field(default_factory=list)
    """The questions that no model has answered for this trial."""


@dataclass(slots=True)
class StoredTrial:
    """All that the store holds about one trial."""

    trial_id: int
    job_id: int
    trial: Trial
    review: Review
    """The rules' own findings, before any correction."""
    tags: list[StandingTag]
    claim: Claim | None
    """After corrections."""
    owner: str | None
    """For a failure: model, harness, environment or unknown."""
    labels: list[Label]
    suspects: list[Suspect] = field(default_factory=list)
    """At most three, the likeliest first, after corrections."""
    doubted: bool = False
    replay: Replay | None = None
