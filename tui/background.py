"""What the reviewer asks of whoever starts it. It runs in another process, so that keys stay instant."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Protocol

from store.records import OwnTag

if TYPE_CHECKING:
    from rules.settings import Settings


class WorkState(StrEnum):
    WORKING = "working"
    """Stays on screen until the next news of the same work."""
    DONE = "done"
    FAILED = "failed"


@dataclass(slots=True)
class News:
    state: WorkState
    text: str = ""
    experiment: int | None = None
    """The job that a fork has made."""


@dataclass(slots=True)
class ForkRequest:
    trial_id: int
    step: int
    operation: str | None = None
    message: str | None = None
    model: str | None = None
    max_tokens: int | None = None
    max_rounds: int | None = None
    times: int = 1
    tasks: str | None = None


type Listener = Callable[[News], object]


class Background(Protocol):
    """Each method returns at once, and its listener is called from another thread."""

    def settings(self) -> "Settings":
        """The user's, as their file has them now."""

    def keep_tag(self, name: str, tag: OwnTag) -> str:
        """Add it to the user's file, and give the file's name."""

    def follow(self, paths: Sequence[str], tell: Listener) -> None:
        """Bring the store's findings up to date; then import the paths, and again whenever they change."""

    def fork(self, request: ForkRequest, tell: Listener) -> None:
        """Go on from a step with a change, beside an untouched continuation."""

    def replay(self, trial_id: int, tasks: str | None, tell: Listener) -> None:
        """Do the trial's calls again, and store a verdict on each state. `tasks` is where its task is."""
