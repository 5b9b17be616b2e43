"""What a job has spent on models, and the limit on that."""

import json
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rules.analysis.formats import dollars
from runner.agent.model import SpendingLimitError
from runner.files import write_json
from store.records import UserError

LEDGER = "stepgrid-spending.json"
_PRICE_ADVICE = "Give it with --price INPUT,OUTPUT, in dollars for a million tokens."

type Price = tuple[float, float]
"""Dollars for a million input tokens, and for a million output tokens."""


def cost_at(price: Price | None, input_tokens: int | None, output_tokens: int | None) -> float | None:
    if price is None or input_tokens is None or output_tokens is None:
        return None
    return (input_tokens * price[0] + output_tokens * price[1]) / 1e6


@dataclass(slots=True)
class Budget:
    limit: float | None = None
    spent: float = 0.0
    unpriced: str | None = None
    """A model that has used tokens at a price that nobody knows."""
    _ledger: Path | None = None

    @classmethod
    def of_job(cls, folder: Path, limit: float | None) -> Self:
        """With what the job has spent so far. Nothing is written yet."""
        try:
            return cls(limit, float(json.loads((folder / LEDGER).read_bytes())["spent_usd"]))
        except FileNotFoundError:
            return cls(limit)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{folder / LEDGER} is damaged. Delete it to count from zero.") from None

    def charge(self, model: str, cost: float | None) -> None:
        if cost is None:
            self.unpriced = model
        elif cost:
            self.spent += cost
            self._save()

    def keep_in(self, folder: Path) -> None:
        """Apart from the trials, since one that runs again replaces its folder and its cost."""
        self._ledger = folder / LEDGER
        self._save()

    def _save(self) -> None:
        if self._ledger and self.spent:
            write_json(self._ledger, {"spent_usd": self.spent})

    @property
    def exhausted(self) -> str | None:
        """Why nothing more may be spent."""
        if self.limit is None:
            return None
        if self.spent >= self.limit:
            return (
                f"The job has spent {dollars(self.spent)}, and its limit is {dollars(self.limit)}. "
                "To go on, run the same command with a higher --max-cost."
            )
        if self.unpriced:
            return f"The price of {self.unpriced} is unknown, so --max-cost cannot be kept. {_PRICE_ADVICE}"
        return None

    def check(self) -> None:
        if cause := self.exhausted:
            raise SpendingLimitError(cause)


BUDGET: ContextVar[Budget | None] = ContextVar("budget", default=None)
"""What model clients charge. Harbor makes the agents, so it cannot be handed to them."""
