"""What every tag's rule is given, and what it may answer."""

from dataclasses import dataclass

from rules.claims.closing import Closing
from rules.ending import Ending
from rules.moves import Move
from rules.settings import Settings
from store.records import Finding, Trial


@dataclass(frozen=True, slots=True)
class Run:
    trial: Trial
    settings: Settings
    moves: list[Move]
    ending: Ending
    closing: Closing | None
    window: int | None
    oracle_failed: bool


@dataclass(frozen=True, slots=True)
class NotJudged:
    cause: str


type Answer = Finding | NotJudged | None
