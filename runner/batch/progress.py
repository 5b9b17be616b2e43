"""How far a batch has come. Without a terminal, it logs a line now and then."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from rules.analysis.formats import dollars, short_amount, short_duration
from runner.batch.ending import TrialResult
from store.records import Outcome

_log = logging.getLogger(__name__)

_LOG_EVERY_S = 10


@dataclass(slots=True)
class Progress:
    title: str
    total: int
    pass_mark: float = 1.0
    running: int = 0
    tokens: int = 0
    cost: float = 0.0
    outcomes: Counter[Outcome] = field(default_factory=lambda: Counter(dict.fromkeys(Outcome, 0)))
    _fresh: int = 0
    _started: float = field(default_factory=time.monotonic)
    _logged: float = field(default_factory=time.monotonic)

    def count(self, ending: TrialResult, *, fresh: bool = True) -> None:
        """A trial of an earlier run is not fresh: it says nothing about the time left."""
        self.outcomes[ending.outcome(self.pass_mark)] += 1
        self.tokens += ending.input_tokens + ending.output_tokens
        self.cost += ending.cost_usd or 0
        self._fresh += fresh
        due = self.outcomes.total() == self.total or time.monotonic() - self._logged > _LOG_EVERY_S
        if fresh and due and not sys.stderr.isatty():
            self._logged = time.monotonic()
            _log.info(f"{self.title}: {self.line()}")

    def line(self) -> str:
        done = self.outcomes.total()
        parts = [f"{done}/{self.total}", f"{self.outcomes[Outcome.PASSED]} passed"]
        parts += [f"{self.outcomes[kind]} {kind}" for kind in (Outcome.FAILED, Outcome.ERRORED)]
        if self.running:
            parts.append(f"{self.running} running")
        if self.tokens:
            parts.append(f"{short_amount(self.tokens)} tokens")
        if self.cost:
            parts.append(dollars(self.cost))
        if self._fresh and done < self.total:
            left_s = (time.monotonic() - self._started) / self._fresh * (self.total - done)
            parts.append(f"{short_duration(left_s)} left")
        return ", ".join(parts)


type Display = Callable[[Progress], AbstractContextManager[object]]
"""Shows the progress for as long as it is entered."""
