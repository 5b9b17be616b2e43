"""What every rule is given."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rules.calls.classified import ClassifiedCall
from rules.settings import Settings
from rules.signals.checks import LastCheck
from rules.signals.claims.closing import Closing
from rules.signals.ending.verdict import Ending
from store.records import FileChange, Step, Trial


@dataclass(frozen=True)
class Run:
    trial: Trial
    settings: Settings
    line: list[Step]
    """The steps of the main line."""
    calls: list[ClassifiedCall]
    last_check: LastCheck
    ending: Ending
    closing: Closing | None
    window: int | None
    files: list[FileChange]
    oracle_failed: bool
    others_ran_tests: bool
    _signals: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def by_step(self) -> dict[int, list[ClassifiedCall]]:
        steps = defaultdict(list)
        for call in self.calls:
            steps[call.step.number].append(call)
        return dict(steps)

    def once[T](self, signal: Callable[["Run"], T]) -> T:
        """For a signal that only some rules need, so that a change to it renews only them."""
        if signal not in self._signals:
            self._signals[signal] = signal(self)
        value: T = self._signals[signal]
        return value
