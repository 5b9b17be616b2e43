"""What a job is called, in the reviewer and in reports."""

from collections import Counter
from collections.abc import Iterable


def job_names(jobs: Iterable[tuple[int, str]]) -> dict[int, str]:
    """A name that two jobs share gets the id beside it."""
    names = dict(jobs)
    uses = Counter(names.values())
    return {job_id: name if uses[name] == 1 else f"{name} (id {job_id})" for job_id, name in names.items()}
