"""The `[rows]` setting."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class RowFields:
    """Where a file of rows keeps each thing, if not under a usual name. A dot leads into an object."""

    messages: str = ""
    prompt: str = ""
    reward: str = ""
    task: str = ""
    attempt: str = ""
    model: str = ""
    error: str = ""


USUAL_FIELDS = RowFields()
