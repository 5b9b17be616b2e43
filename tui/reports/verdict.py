"""What is said of a trial in the same words by `runner show` and the reviewer."""

import json
from collections.abc import Sequence

from rules.analysis.formats import counted
from store.records import Outcome, Step, StoredTrial, TestResult, Trial


def outcome_of(stored: StoredTrial) -> str:
    if stored.doubted:
        return "passed, doubted"
    return "running" if stored.trial.running else stored.review.outcome


def failing(trial: Trial) -> list[TestResult]:
    return [test for test in trial.verifier.tests if test.status in ("failed", "error")]


def reward_text(trial: Trial) -> str:
    return "no reward" if trial.reward is None else f"reward {trial.reward:g}"


def reward_dispute(trial: Trial) -> str | None:
    written = trial.verifier.reward_file
    if written is None or written == trial.reward:
        return None
    recorded = "no reward" if trial.reward is None else f"{trial.reward:g}"
    return f"reward.txt says {written:g}, but the result records {recorded}, which stands"


def untagged(stored: StoredTrial) -> str | None:
    if stored.tags or stored.review.outcome not in (Outcome.FAILED, Outcome.ERRORED):
        return None
    return stored.review.untagged or "its tags were rejected"


def step_count(steps: Sequence[Step]) -> str:
    """Steps keep their file's numbers, so one that only carried a result leaves a gap."""
    gaps = steps and steps[-1].number != len(steps)
    return counted(len(steps), "step") + (f" numbered to {steps[-1].number:,}" if gaps else "")


def plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
