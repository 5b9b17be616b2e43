"""What our own runs say about a trial that Harbor's files have no place for."""

from dataclasses import dataclass, field
from typing import Any

from store.records import Fork, Role

SIDECAR = "stepgrid.json"
PLAN_FILE = "stepgrid-plan.json"
"""In a job's folder: the attempts that each variant has over all the shards."""
FAILURE_LABEL = "failure_label.txt"
"""A verifier may write this file beside its reward."""


@dataclass(slots=True)
class Sidecar:
    job_id: str | None = None
    """Shared by the shards of one batch."""
    variant: str | None = None
    role: Role | None = None
    backend: str | None = None
    context_window: int | None = None
    time_limit_s: float | None = None
    fork: Fork | None = None
    setup: dict[str, Any] = field(default_factory=dict)
    """Stored as it stands, so never a secret."""
