"""A trial as the readers hand it on: no agent's dialect is left in it."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from store.records.files import FileChange
from store.records.forks import Fork

TESTS_RAN = (
    r"\b[1-9]\d* (?:passed|failed|passing|failing|examples?,)"
    r"|Ran [1-9]\d* tests? in \S+\s+(?:FAILED|OK\s*(?:\n|$))"
    r"|Tests run: [1-9]|--- (?:PASS|FAIL):|(?:^|\n)(?:PASS(?:ED)?|FAILED|ok)\b|\.\.\. ok\b"
)
"""In a verifier's output. Both Python and DuckDB read this pattern."""

CopiedLines = dict[str, list[int]]
"""By the name of an earlier log, a hash of each line that was left out as a copy of it."""


class Role(StrEnum):
    ATTEMPT = "attempt"
    ORACLE = "oracle"
    BRANCH = "branch"


class Source(StrEnum):
    SYSTEM = "system"
    USER = "user"
    AGENT = "agent"


class Status(StrEnum):
    OK = "ok"
    FAILED = "failed"
    UNKNOWN = "unknown"


class Stop(StrEnum):
    """Why a reply, or a whole run, stopped, where the files say so."""

    FINISHED = "finished"
    OUTPUT_LENGTH = "output_length"
    ROUNDS = "rounds"
    WALL_CLOCK = "wall_clock"
    COST = "cost"
    CONTEXT_OVERFLOW = "context_overflow"
    DROPPED_CALL = "dropped_call"
    MODEL_ERROR = "model_error"
    REFUSAL = "refusal"
    """A content filter, or a refusal that the model's server reports as such."""
    CANCELLED = "cancelled"
    CRASHED = "crashed"
    """The agent's own log ends in an exception."""


@dataclass(slots=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    command: str | None = None
    """The shell text, where the call runs any."""
    output: str | None = None
    """None where no result was recorded, which does not mean that the call failed."""
    exit_code: int | None = None
    status: Status = Status.UNKNOWN
    on_screen: bool = False
    """Typed into a terminal: the step's calls share one screen, which is the last call's output."""
    subagent: str | None = None
    """The segment that this call started."""


@dataclass(slots=True)
class Step:
    number: int
    source: Source
    message: str = ""
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    feedback: str = ""
    """What the harness answered that belongs to no call, such as a parse error."""
    input_tokens: int | None = None
    """The whole prompt, cache included."""
    output_tokens: int | None = None
    stop: Stop | None = None
    timestamp: datetime | None = None
    """UTC, without a zone, like every time in the records."""
    asked_at: datetime | None = None
    """When the request went to the model."""
    replied_at: datetime | None = None
    """When the reply was complete. A timestamp that is neither `asked_at` nor `answered_at` says so too."""
    answered_at: datetime | None = None
    """When the last of its calls' results came."""
    cost_usd: float | None = None
    segment: str = ""
    """The continuation, stage or subagent that holds the step; empty in the first file."""
    own_id: int | None = None
    """The step's id inside its segment."""
    parent: int | None = None
    """For a subagent's step, the step that started the subagent. None on the main line."""
    changes: list[FileChange] | None = None
    """The files that really changed, where the runner recorded them."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Our own agents' `extra.stepgrid`: faults, operations, the router's decision."""


@dataclass(slots=True)
class TestResult:
    __test__ = False  # Keeps pytest from collecting it.

    name: str
    status: str
    """passed, failed, skipped or error."""
    message: str = ""


@dataclass(slots=True)
class Verifier:
    started: bool = False
    output: str = ""
    tests: list[TestResult] = field(default_factory=list)
    rewards: dict[str, float | None] = field(default_factory=dict)
    reward_file: float | None = None
    """What reward.txt says. The trial's reward stands where they differ."""


@dataclass(slots=True)
class Crash:
    """The exception that the harness recorded."""

    type: str
    message: str = ""
    traceback: str = ""


@dataclass(slots=True)
class Job:
    name: str
    path: str
    key: str | None = None
    """The job's own id, which its shards and copies share."""


@dataclass(slots=True)
class Trial:
    path: str
    """The absolute source folder or file."""
    name: str
    job: Job
    harbor_id: str | None = None
    digest: str | None = None
    """A hash of the result and the trajectory, which recognises a moved trial. None if both are unread."""
    exported_from: str | None = None
    """For one of our exports, the key of its original. The digest is then the original's too."""
    role: Role = Role.ATTEMPT
    running: bool = False
    """A trial folder with no result yet."""
    task: str | None = None
    task_checksum: str | None = None
    backend: str | None = None
    agent: str | None = None
    agent_version: str | None = None
    model: str | None = None
    variant: str | None = None
    tools: list[str] = field(default_factory=list)
    """The tools that the harness offered, where recorded."""
    workdir: str | None = None
    context_window: int | None = None
    """As the run recorded it."""
    given_window: int | None = None
    """As the user gave it at import."""
    time_limit_s: float | None = None
    steps: list[Step] = field(default_factory=list)
    copied_lines: CopiedLines = field(default_factory=dict)
    stop: Stop | None = None
    stop_detail: str = ""
    """The words in the trajectory or the agent's own log that show `stop`."""
    reward: float | None = None
    crash: Crash | None = None
    verifier: Verifier = field(default_factory=Verifier)
    failure_label: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    started_at: datetime | None = None
    duration_s: float | None = None
    agent_started_at: datetime | None = None
    """By the clock of the steps."""
    agent_s: float | None = None
    """The part of the duration in which the agent worked."""
    fork: Fork | None = None
    setup: dict[str, Any] = field(default_factory=dict)
    """How our own runs were made: seed, sampling, prompts, harness, versions. Never a secret."""
    problem: str | None = None
    """What could not be read: the file and the cause."""

    @property
    def key(self) -> str:
        """The lasting name by which labels travel between stores."""
        return self.harbor_id or self.path
