"""Time, by what it went to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(slots=True)
class Spent:
    """The seconds of one step, or of many."""

    model_s: float = 0
    command_s: float = 0
    wait_s: float = 0
    """Polling and sleeping."""
    idle_s: float = 0
    """Neither the model nor a call was at work, as while the harness starts."""
    unknown_s: float = 0
    estimated: bool = False
    """The total is measured, but no recorded time divides the model's part from the commands'."""

    @property
    def parts(self) -> dict[str, float]:
        return {
            "model": self.model_s,
            "commands": self.command_s,
            "waits": self.wait_s,
            "idle": self.idle_s,
            "unknown": self.unknown_s,
        }

    @property
    def seconds(self) -> float:
        return self.model_s + self.command_s + self.wait_s + self.idle_s + self.unknown_s

    @property
    def largest_part(self) -> str:
        parts = self.parts
        return max(parts, key=parts.__getitem__)

    @classmethod
    def sum(cls, many: Iterable[Self]) -> Self:
        total = cls()
        for one in many:
            total.model_s += one.model_s
            total.command_s += one.command_s
            total.wait_s += one.wait_s
            total.idle_s += one.idle_s
            total.unknown_s += one.unknown_s
            total.estimated |= one.estimated
        return total
