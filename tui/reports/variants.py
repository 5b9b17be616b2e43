"""One variant's line in the summary: its counts, with the rates made from them."""

from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.rates import Rate, Repeats, Score, pass_rate, repeats, usual_attempts
from store.queries.summary import ArmTotals
from store.records import Arm

_LARGEST_USUAL_K = 10
COLUMNS = (
    "job_id", "job", "variant", "agent", "model", "actor", "tasks", "attempts", "passed", "failed", "errored",
    "unknown", "running", "coverage", "pass_rate", "ci_low", "ci_high", "k", "k_tasks", "pass_at_k",
    "pass_all_k", "input_tokens", "input_tokens_known", "output_tokens", "output_tokens_known", "cost_usd",
    "cost_usd_known", "duration_s", "duration_s_known", "median_s", "tags",
    "planned", "missing", "harbor_mean", "doubted", "pass_rate_without_doubted",
)  # fmt: skip


class VariantRates(NamedTuple):
    totals: ArmTotals
    rate: Rate | None
    repeats: Repeats | None

    @property
    def arm(self) -> Arm:
        return self.totals.arm

    @property
    def coverage(self) -> float:
        return (self.totals.passed + self.totals.failed) / self.totals.planned

    @property
    def undoubted(self) -> float | None:
        """The rate with doubted passes counted as failures."""
        t = self.totals
        return (t.passed - t.doubted) / (t.passed + t.failed) if self.rate else None

    def row(self) -> list[object]:
        """The values of COLUMNS."""
        t, rate = self.totals, self.rate
        return [
            *t.arm,
            wording.actor(t.arm.agent, t.arm.model),
            *(t.tasks, t.attempts, t.passed, t.failed, t.errored, t.unknown, t.running, self.coverage),
            *((rate.share, rate.low, rate.high) if rate else [None] * 3),
            *(self.repeats or [None] * 4),
            *(*t.input_tokens, *t.output_tokens, *t.cost_usd, *t.duration_s, t.median_s),
            *(t.tags, t.planned, t.missing, t.harbor_mean, t.doubted, self.undoubted),
        ]


def describe(totals: ArmTotals, k: int | None) -> VariantRates:
    scores = {Score(*score): n for score, n in sorted(totals.scores.items())}
    return VariantRates(
        totals, pass_rate(scores), repeats(scores, k or min(usual_attempts(scores), _LARGEST_USUAL_K))
    )
