"""What an import did."""

from collections.abc import Callable
from dataclasses import dataclass, field

type Progress = Callable[[int, int], None]
"""Called with the number of trials done, and the number to do."""


@dataclass(slots=True)
class Problem:
    path: str
    cause: str


@dataclass(slots=True)
class ImportResult:
    found: int = 0
    new: int = 0
    updated: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)
