"""What a step did to a file."""

from dataclasses import dataclass
from enum import StrEnum


class Change(StrEnum):
    CREATED = "created"
    MODIFIED = "modified"
    DELETED = "deleted"


class Fidelity(StrEnum):
    EXACT = "exact"
    PARTIAL = "partial"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class FileChange:
    step: int
    path: str
    change: Change
    content: str | None
    """The text after the step; None where it is deleted or unknown."""
    fidelity: Fidelity
    recorded: bool = False
    """Seen in the sandbox, not rebuilt from the trajectory."""
    note: str = ""
    """Why the content is not exact."""
    before: str | None = None
    """The text before the step, where no earlier change holds it: an edit's old side, or a read's output."""
    doubted_at: int | None = None
    """The first later step that may have changed the file unseen."""
