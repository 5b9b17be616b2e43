"""The result of a job, as Harbor writes it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from runner.batch.ending import TrialResult
from runner.files import write_json
from runner.planning.plan import BatchPlan
from runner.planning.spec import Settings


def write_result(plan: BatchPlan, endings: Mapping[Path, TrialResult], missing: Set[Path]) -> None:
    """Oracle checks are counted as trials, and are in no variant's score."""
    groups: dict[str, dict[str, TrialResult]] = defaultdict(dict)
    for folder, attempt in plan.attempts.items():
        if folder in endings:
            group = f"{attempt.variant.name}__{attempt.task.dataset or 'adhoc'}"
            groups[group][folder.name] = endings[folder]
    errors = Counter(ending.error for ending in endings.values() if ending.error)
    now = datetime.now(UTC).isoformat()
    result = {
        "id": plan.job.id,
        "started_at": plan.job.started_at.isoformat(),
        "updated_at": now,
        "finished_at": None if missing else now,
        "n_total_trials": len(endings.keys() | missing),
        "stats": {
            "n_completed_trials": len(endings),
            "n_errored_trials": errors.total(),
            "n_cancelled_trials": errors["CancelledError"],
            "n_input_tokens": sum(ending.input_tokens for ending in endings.values()) or None,
            "n_output_tokens": sum(ending.output_tokens for ending in endings.values()) or None,
            "evals": {name: _scores(trials) for name, trials in groups.items()},
        },
    }
    write_json(plan.job.path / "result.json", result)


def _scores(trials: Mapping[str, TrialResult]) -> Settings:
    by_reward: dict[float, list[str]] = defaultdict(list)
    by_error: dict[str, list[str]] = defaultdict(list)
    for name, ending in trials.items():
        if ending.reward is not None:
            by_reward[ending.reward].append(name)
        if ending.error:
            by_error[ending.error].append(name)
    rewards = [ending.reward for ending in trials.values() if ending.reward is not None]
    return {
        "n_trials": len(rewards),
        "n_errors": sum(map(len, by_error.values())),
        "metrics": [{"mean": fmean(rewards)}] if rewards else [],
        "reward_stats": {"reward": by_reward},
        "exception_stats": by_error,
    }
