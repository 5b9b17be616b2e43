"""Trials as the statistics see them: a verdict and a few measures, without the steps."""

from typing import NamedTuple


class Arm(NamedTuple):
    """The attempts of one job that share a variant, an agent and a model."""

    job_id: int
    job: str
    variant: str | None
    agent: str | None
    model: str | None


class Attempt(NamedTuple):
    trial_id: int
    task: str | None
    outcome: str
    running: bool = False
    agent: str | None = None
    agent_version: str | None = None
    model: str | None = None
    variant: str | None = None
    task_checksum: str | None = None
    backend: str | None = None
    time_limit_s: float | None = None
    n_steps: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    duration_s: float | None = None
    agent_s: float | None = None
    failure_label: str | None = None
    harness: str | None = None
    category: str | None = None
    tags: list[str] | None = None
    exception: str | None = None
    context_window: int | None = None
    setup: str = "{}"
    """As JSON."""
    doubted: bool = False


class Branch(NamedTuple):
    """A treated branch beside its baseline. A verdict is None where that run was not scored."""

    task: str
    condition: str
    delay: int
    operation: str
    baseline_passed: bool | None
    treated_passed: bool | None
    baseline_id: int | None = None
    treated_id: int | None = None
    factual_passed: bool | None = None
    executed: bool = True
    fault_invisible: bool = False
    baseline_doubted: bool = False
    treated_doubted: bool = False


class Share(NamedTuple):
    """Trials that a job set out to run. A name is None where the plan does not give it."""

    trials: int
    variant: str | None = None
    agent: str | None = None
    model: str | None = None
    part: str = ""
    """The shard that says so; empty for the whole job. A shard takes off, as a negative, what it skipped."""
    harbor_mean: float | None = None
    """The mean reward that Harbor wrote in the job's result."""


class Planned(NamedTuple):
    """What a job's plan says about one of its arms."""

    missing: int
    """Planned, and not in the store."""
    harbor_mean: float | None = None
