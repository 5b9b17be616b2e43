"""What doing a trial's calls again, and grading its states, showed."""

from dataclasses import dataclass, field
from enum import StrEnum

from store.records.trial import TestResult


class Faithfulness(StrEnum):
    FAITHFUL = "faithful"
    DIVERGED = "diverged"
    UNCONFIRMED = "unconfirmed"
    """The record has no test results to compare with."""


@dataclass(slots=True)
class Grade:
    """The verifier's verdict on the state after a step. It holds until the next graded step."""

    step: int
    """0 is the task as it starts."""
    reward: float | None
    passed: bool
    tests: list[TestResult] = field(default_factory=list)
    problem: str | None = None
    """Why there is no reward."""
    steady: bool = True
    """False where two gradings of this state disagreed."""
    solvable: bool | None = None
    """Whether it passes, by itself or after the reference solution. None where that is unknown."""


@dataclass(slots=True)
class StepNote:
    step: int
    text: str


@dataclass(slots=True)
class Replay:
    status: Faithfulness
    grades: list[Grade]
    backend: str
    task_checksum: str
    other_task: bool
    """The trial ran on a task of another checksum."""
    last_only: bool
    with_solution: bool
    network: bool
    difference: StepNote | None = None
    """The first exit code or file that came out unlike the record."""
    skipped: list[StepNote] = field(default_factory=list)
    """The calls that could not be replayed."""
    regraded: float | None = None
    """The last reward, where it can stand in for the recorded one."""
    broke_at: int | None = None
    no_return_at: int | None = None
    passed_from: int | None = None
    """The step from which every state passed."""
    wasted_steps: int | None = None
    wasted_tokens: int | None = None
    wasted_s: float | None = None
