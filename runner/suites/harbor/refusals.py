"""The tasks that a back end or an agent cannot run, found before anything starts."""

from collections import defaultdict
from collections.abc import Iterable

from runner.batch.suite import Attempt, Suite


async def refused(suite: Suite, attempts: Iterable[Attempt], problems: list[str]) -> set[tuple[str, str]]:
    """The names of each such task and the variant that cannot run it. The causes go in `problems`."""
    pairs = {(attempt.task.name, attempt.variant.name): attempt for attempt in attempts}
    found, by_cause = set(), defaultdict[str, dict[str, None]](dict)
    for pair, attempt in pairs.items():
        if cause := await suite.refusal(attempt):
            found.add(pair)
            by_cause[cause][attempt.task.name] = None
    problems += [f"{', '.join(tasks)}: left out, as {cause}." for cause, tasks in by_cause.items()]
    return found
