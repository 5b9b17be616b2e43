"""The rules and the user's settings, applied to one trial. Import workers run this."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

from rules.registry import RULES
from rules.settings import Settings, outcome_of
from runner.importing.versions import unchanged_rules
from runner.model_table import listed_window
from store.records import Action, EndedBy, Kind, Outcome, Review, StoredTrial, Trial
from store.writing.rows import TrialRows, rows_of
from store.writing.stale import EMPTY_VERDICT, State, TaskVersion


@dataclass(frozen=True, slots=True)
class Rulebook:
    settings: Settings
    version: str
    broken_tasks: frozenset[TaskVersion]
    tested_elsewhere: frozenset[str] = frozenset()
    """The keys of the passes that ran no test, where another trial of the task version did."""

    def rows(self, trial: Trial, earlier: Review | None = None, unchanged: Collection[str] = ()) -> TrialRows:
        from rules.review import review  # Slow to load, and most commands find nothing to review.

        oracle_failed = self._oracle_failed(trial)
        try:
            tested = trial.key in self.tested_elsewhere
            found = review(trial, self.settings, oracle_failed, listed_window, earlier, unchanged, tested)
        except Exception as error:  # A fault in shared code must not cost the trial, or its neighbours.
            logging.getLogger(__name__).info("The review of %s failed", trial.path, exc_info=True)
            found = self._unjudged(trial, error)
        return rows_of(trial, found, rules_version=self.version, oracle_failed=oracle_failed)

    def renewed(self, stored: StoredTrial, state: State) -> TrialRows:
        """Only the rules that have changed are asked again."""
        unchanged = unchanged_rules(state["rules_version"], self.version)
        if unchanged is None or state["oracle_failed"] != self._oracle_failed(stored.trial):
            return self.rows(stored.trial)
        found_empty = any(found.tag == EMPTY_VERDICT for found in stored.review.findings)
        if found_empty != (stored.trial.key in self.tested_elsewhere):
            unchanged.discard(EMPTY_VERDICT)
        return self.rows(stored.trial, stored.review, unchanged)

    def expecting(self, oracles: Iterable[Trial]) -> Self:
        """With a forecast of what these will prove, to save a second review. The store has the last word."""
        tasks = defaultdict(set)
        for oracle in oracles:
            if oracle.task_checksum is not None:
                tasks[outcome_of(oracle, self.settings)].add((oracle.task_checksum, oracle.backend))
        return replace(self, broken_tasks=(self.broken_tasks | tasks[Outcome.FAILED]) - tasks[Outcome.PASSED])

    def _oracle_failed(self, trial: Trial) -> bool:
        return (trial.task_checksum, trial.backend) in self.broken_tasks

    def _unjudged(self, trial: Trial, error: Exception) -> Review:
        cause = f"the rules failed on this trial ({error!r})"
        return Review(
            outcome_of(trial, self.settings),
            kinds=[Kind.OTHER] * len(trial.steps),
            actions=[[Action.OTHER] * len(step.calls) for step in trial.steps],
            ended_by=EndedBy.OTHER,
            not_judged=dict.fromkeys(RULES, cause),
            untagged=cause,
        )
