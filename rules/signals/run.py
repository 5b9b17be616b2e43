"""What every rule is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename
from typing import cast

from rules.calls.classified import ClassifiedCall
from rules.settings import Settings
from rules.signals.checks import Activity
from rules.signals.claims.closing import Closing
from rules.signals.ending.verdict import Ending
from rules.signals.names import first_named, given_names, installed_by, started_by
from rules.signals.not_found import MAY_BE_ABSENT
from store.records import FileChange, Trial


@dataclass(frozen=True)
class Run:
    trial: Trial
    settings: Settings
    calls: list[ClassifiedCall]
    since_check: list[Activity]
    """What the agent did after it last looked at its work, the latest first."""
    ending: Ending
    closing: Closing | None
    window: int | None
    files: list[FileChange]
    oracle_failed: bool
    others_ran_tests: bool
    _signals: dict[object, object] = field(default_factory=dict)

    @cached_property
    def names(self) -> dict[str, int]:
        return first_named(self.calls)

    @cached_property
    def file_names(self) -> set[str]:
        return {basename(name.rstrip("/")) for name in self.names}

    @cached_property
    def given(self) -> set[str]:
        return given_names(self.trial.steps)

    @cached_property
    def real_programs(self) -> set[str]:
        """The task names them, or the run installed or started them."""
        return self.given | installed_by(self.calls) | started_by(self.calls)

    def once[T](self, signal: Callable[["Run"], T]) -> T:
        """For a signal that only some rules need, so that a change to it renews only them."""
        if signal not in self._signals:
            self._signals[signal] = signal(self)
        return cast(T, self._signals[signal])

    def may_look_for(self, path: str, step: int) -> bool:
        """Reading it assumes nothing: it is often absent, or the task or the agent's work so far names it."""
        if MAY_BE_ABSENT.search(path) or (path.startswith("/") and path in self.given):
            return True
        return self.names.get(path.removeprefix("./"), step + 1) <= step
