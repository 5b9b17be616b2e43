"""The rules and the user's settings, applied to one trial. Import workers run this."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from rules.review import outcome_of, review
from rules.settings import Settings
from runner.model_table import listed_window
from store.records import Action, EndedBy, Kind, Outcome, Review, Tag, Trial
from store.writing.rows import Rows, rows_of


@dataclass(frozen=True, slots=True)
class Rulebook:
    settings: Settings
    version: str
    broken_tasks: frozenset[tuple[str | None, str | None]]

    def rows(self, trial: Trial) -> Rows:
        oracle_failed = (trial.task_checksum, trial.backend) in self.broken_tasks
        try:
            found = review(trial, self.settings, oracle_failed=oracle_failed, windows=listed_window)
        except Exception as error:  # A fault in a rule must not cost the trial, or its neighbours.
            found = self._unjudged(trial, error)
        return rows_of(trial, found, rules_version=self.version, oracle_failed=oracle_failed)

    def expecting(self, oracles: Iterable[Trial]) -> Self:
        """With a forecast of what these will prove, to save a second review. The store has the last word."""
        tasks = defaultdict(set)
        for oracle in oracles:
            if oracle.task_checksum is not None:
                tasks[outcome_of(oracle, self.settings)].add((oracle.task_checksum, oracle.backend))
        return replace(self, broken_tasks=(self.broken_tasks | tasks[Outcome.FAILED]) - tasks[Outcome.PASSED])

    def _unjudged(self, trial: Trial, error: Exception) -> Review:
        cause = f"the rules failed on this trial ({error!r})"
        return Review(
            outcome_of(trial, self.settings),
            kinds=[Kind.OTHER] * len(trial.steps),
            actions=[[Action.OTHER] * len(step.calls) for step in trial.steps],
            ended_by=EndedBy.OTHER,
            not_judged=dict.fromkeys(Tag, cause),
            untagged=cause,
        )
