"""What the rules conclude about a trial, in the form that the store keeps."""

from dataclasses import dataclass, field
from enum import StrEnum

from store.records.files import FileChange
from store.records.timing import Spent
from store.records.trial import Stop


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"
    UNKNOWN = "unknown"


class Action(StrEnum):
    """In rising strength: the strongest part gives a command or a step its class."""

    OTHER = "other"
    DISCOVER = "discover"
    READ = "read"
    EXECUTE = "execute"
    WRITE = "write"


class Kind(StrEnum):
    """A step's strongest action, or what it is when it has no call."""

    OTHER = "other"
    DISCOVER = "discover"
    READ = "read"
    EXECUTE = "execute"
    WRITE = "write"
    THINKING = "thinking"
    CUT_OFF = "cut_off"
    HARNESS = "harness"
    FINAL = "final"


class EndedBy(StrEnum):
    CHOICE = "choice"
    LIMIT = "limit"
    OTHER = "other"


class Claim(StrEnum):
    CLAIMED = "claimed"
    HEDGED = "hedged"
    NOT_CLAIMED = "not_claimed"


class Owner(StrEnum):
    MODEL = "model"
    HARNESS = "harness"
    ENVIRONMENT = "environment"


@dataclass(slots=True)
class Finding:
    steps: list[int]
    evidence: str
    """Quoted from the trial's files."""
    reason: str
    """One line of our own words."""
    owner: Owner | None = None
    """Where it is not the one that the rule declares."""
    tag: str = ""
    """The rule's id, which the review fills in."""


@dataclass(slots=True)
class Clue:
    """Something that points at a step of a failed trial."""

    step: int
    reason: str
    guess: bool = False
    """Nothing ties the step to the failure."""
    rule: str | None = None
    """The finding that it rests on, and falls with."""
    test: str | None = None
    """The failing test that it was traced from."""


@dataclass(slots=True)
class ErrorLine:
    """What the verifier or a tool said was wrong."""

    source: str
    """verifier or tool."""
    pattern: str
    """The line without its paths, numbers and ids."""
    step: int | None
    text: str


@dataclass(slots=True)
class Review:
    outcome: Outcome
    kinds: list[Kind]
    """One for each of the trial's steps."""
    actions: list[list[Action]]
    """For each step, one for each of its calls."""
    ended_by: EndedBy
    limit: Stop | None = None
    claim: Claim | None = None
    """None where the agent never spoke."""
    claim_step: int | None = None
    claim_quote: str = ""
    last_check: int | None = None
    """The last step at which the agent looked at its work."""
    context_window: int | None = None
    findings: list[Finding] = field(default_factory=list)
    clues: list[Clue] = field(default_factory=list)
    """Strongest first."""
    messages: list[ErrorLine] = field(default_factory=list)
    not_judged: dict[str, str] = field(default_factory=dict)
    """The cause, for each rule that could not answer."""
    untagged: str | None = None
    """Why a failed trial has no tag."""
    files: list[FileChange] = field(default_factory=list)
    times: dict[int, Spent] = field(default_factory=dict)
    """By step number, for the steps whose time is known."""
    programs: dict[int, str] = field(default_factory=dict)
    """By step number, the program or tool that a step with calls is put down to."""
