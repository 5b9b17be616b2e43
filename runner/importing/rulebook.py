"""The rules and the user's settings, applied to trials. Import workers run this."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from rules.case import Case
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

    def rows(self, trials: Iterable[Trial]) -> list[TrialRows]:
        return self._rows([self._case(trial) for trial in trials])

    def renewed(self, trials: Iterable[tuple[StoredTrial, State]]) -> list[TrialRows]:
        """Only the rules that have changed are asked again."""
        return self._rows([self._renewal(stored, state) for stored, state in trials])

    def expecting(self, oracles: Iterable[Trial]) -> Self:
        """With a forecast of what these will prove, to save a second review. The store has the last word."""
        tasks = defaultdict(set)
        for oracle in oracles:
            if oracle.task_checksum is not None:
                tasks[outcome_of(oracle, self.settings)].add((oracle.task_checksum, oracle.backend))
        return replace(self, broken_tasks=(self.broken_tasks | tasks[Outcome.FAILED]) - tasks[Outcome.PASSED])

    def _case(self, trial: Trial) -> Case:
        broken = (trial.task_checksum, trial.backend) in self.broken_tasks
        return Case(trial, broken, trial.key in self.tested_elsewhere)

    def _renewal(self, stored: StoredTrial, state: State) -> Case:
        case, unchanged = self._case(stored.trial), unchanged_rules(state["rules_version"], self.version)
        if unchanged is None or state["oracle_failed"] != case.oracle_failed:
            return case
        if any(found.tag == EMPTY_VERDICT for found in stored.review.findings) != case.others_ran_tests:
            unchanged.discard(EMPTY_VERDICT)
        return case._replace(earlier=stored.review, unchanged=unchanged)

    def _rows(self, cases: list[Case]) -> list[TrialRows]:
        return [
            rows_of(case.trial, found, rules_version=self.version, oracle_failed=case.oracle_failed)
            for case, found in zip(cases, self._reviews(cases), strict=True)
        ]

    def _reviews(self, cases: list[Case]) -> list[Review]:
        from rules.review import review_all  # Slow to load, and most commands find nothing to review.

        try:
            return review_all(cases, self.settings, listed_window)
        except Exception as error:  # A fault in shared code must not cost the trial, or its neighbours.
            if len(cases) > 1:
                return [found for case in cases for found in self._reviews([case])]
            logging.getLogger(__name__).info("The review of %s failed", cases[0].trial.path, exc_info=True)
            return [self._unjudged(cases[0].trial, error)]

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
