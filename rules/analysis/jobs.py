"""Two sets of attempts compared task by task, since attempts have no order to be paired by."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from rules.analysis.effect import Conclusion, Effect, Pair, Shift, grouped, measure
from rules.analysis.rates import Score
from rules.analysis.settings import recorded_settings
from store.records import Attempt, Outcome

type _Reader = Callable[[Attempt], str | float | None]

TASK_VERSION = "task version"
_SCORED = (Outcome.PASSED, Outcome.FAILED)
_ENDED = (*_SCORED, Outcome.ERRORED)
_SETTINGS = {
    "model": "model",
    "agent": "agent",
    "agent_version": "agent version",
    "backend": "environment",
    "time_limit_s": "time limit (s)",
    "context_window": "context window",
    "task_checksum": TASK_VERSION,
}
_NOT_SET = "not set"
_MEASURES = ("n_steps", "input_tokens", "output_tokens", "cost_usd", "duration_s")


class TaskResult(NamedTuple):
    task: str
    a: list[Attempt]
    b: list[Attempt]
    pair: Pair | None
    """None where a side has no scored attempt."""

    @property
    def excluded(self) -> str | None:
        causes = {side: _why_unscored(attempts) for side, attempts in (("A", self.a), ("B", self.b))}
        if causes["A"] == causes["B"]:
            return causes["A"] and f"{causes['A']} in both"
        return ", ".join(f"{cause} in {side}" for side, cause in causes.items() if cause)


class Difference(NamedTuple):
    """A setting that is not the same on both sides."""

    what: str
    tasks: list[str]
    a: list[str]
    b: list[str]


class Movement(NamedTuple):
    """A mean for each attempt, taken task by task over the tasks where both sides recorded it."""

    name: str
    a: float
    b: float
    tasks: int


@dataclass(frozen=True, slots=True)
class Comparison:
    tasks: list[TaskResult]
    """Changed ones first, excluded ones last."""
    scored: Effect | None
    errors_as_failures: Effect | None
    errored: tuple[int, int]
    missing: tuple[int | None, int | None]
    """Trials that were planned and are not in the store. None where a side recorded no plan."""
    unfinished: tuple[int, int]
    """Trials that are running, or were killed or cancelled before their verdict."""
    nameless: int
    """Attempts that name no task, and so have no partner."""
    differences: list[Difference]
    tags: list[Movement]
    measures: list[Movement]

    @property
    def pairs(self) -> list[Pair]:
        return [task.pair for task in self.tasks if task.pair]

    @property
    def excluded(self) -> dict[str, list[str]]:
        """The tasks without a pair, by cause."""
        groups = grouped((task for task in self.tasks if not task.pair), attrgetter("excluded"))
        return {cause: [task.task for task in tasks] for cause, tasks in groups.items()}

    @property
    def regressed(self) -> bool:
        return self.scored is not None and self.scored.conclusion is Conclusion.WORSE

    @property
    def crashed(self) -> bool:
        """B has lost ground beyond chance to errors. Why they came, and so whether B is worse, is unknown."""
        strict = self.errors_as_failures
        return strict is not None and strict.conclusion is Conclusion.WORSE and not self.regressed


def compare_attempts(
    a: Sequence[Attempt], b: Sequence[Attempt], missing: tuple[int | None, int | None] = (None, None)
) -> Comparison:
    tasks = match_tasks(a, b)
    pairs = [task.pair for task in tasks if task.pair]
    ended = [
        TaskResult(task.task, left, right, _pair(task.task, left, right, _ENDED))
        for task in tasks
        if (left := _among(task.a, _ENDED)) and (right := _among(task.b, _ENDED))
    ]
    return Comparison(
        tasks=tasks,
        scored=measure(pairs) if pairs else None,
        errors_as_failures=measure([task.pair for task in ended if task.pair]) if ended else None,
        errored=(len(_among(a, [Outcome.ERRORED])), len(_among(b, [Outcome.ERRORED]))),
        missing=missing,
        unfinished=(sum(map(_is_unfinished, a)), sum(map(_is_unfinished, b))),
        nameless=sum(attempt.task is None for attempt in (*a, *b)),
        differences=_differences(tasks),
        tags=_tag_moves(ended),
        measures=[move for field in _MEASURES if (move := _move(tasks, field))],
    )


def match_tasks(a: Sequence[Attempt], b: Sequence[Attempt]) -> list[TaskResult]:
    left, right = (grouped(side, attrgetter("task")) for side in (a, b))
    for side, other in ((left, right), (right, left)):
        for short, full in _full_names(side.keys() - {None}, other.keys() - {None}).items():
            side[full] = side.pop(short)
    tasks = []
    for name in sorted((left.keys() | right.keys()) - {None}):
        ours, theirs = left.get(name, []), right.get(name, [])
        tasks.append(TaskResult(name, ours, theirs, _pair(name, ours, theirs, _SCORED)))
    order = {shift: rank for rank, shift in enumerate(Shift)}
    return sorted(tasks, key=lambda task: order[task.pair.shift] if task.pair else len(order))


def _full_names(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """`t0` is the other side's `bench/t0`, if neither side has another task that ends in `t0`."""
    here, there = (grouped(names, lambda name: name.rpartition("/")[2]) for names in (ours, theirs))
    return {
        short[0]: full[0]
        for last, short in here.items()
        if len(short) == len(full := there.get(last, [])) == 1 and full[0].endswith(f"/{short[0]}")
    }


def telling_attempts(task: TaskResult) -> tuple[list[Attempt], list[Attempt]]:
    """Each side's attempts, led by one that shows what happened to the task."""
    shift = task.pair.shift if task.pair else None
    a_passed, b_passed = shift is Shift.HARMED, shift is Shift.RESCUED

    def lead(attempts: list[Attempt], passed: bool) -> list[Attempt]:
        wanted = Outcome.PASSED if passed else Outcome.FAILED
        return sorted(
            attempts, key=lambda attempt: (attempt.outcome != wanted, attempt.outcome not in _SCORED)
        )

    return lead(task.a, a_passed), lead(task.b, b_passed)


def scored(attempts: Sequence[Attempt]) -> list[Attempt]:
    return _among(attempts, _SCORED)


def _among(attempts: Sequence[Attempt], outcomes: Sequence[str]) -> list[Attempt]:
    return [attempt for attempt in attempts if attempt.outcome in outcomes]


def _is_unfinished(attempt: Attempt) -> bool:
    return attempt.outcome not in _SCORED and (attempt.running or attempt.exception == "CancelledError")


def _pair(task: str, a: list[Attempt], b: list[Attempt], counted: Sequence[str]) -> Pair | None:
    before, after = (
        Score(len(_among(side, [Outcome.PASSED])), len(_among(side, counted))) for side in (a, b)
    )
    doubted = sum(each.doubted for each in a), sum(each.doubted for each in b)
    return Pair(task, before, after, doubted=doubted) if before.scored and after.scored else None


def _why_unscored(attempts: list[Attempt]) -> str | None:
    if not attempts:
        return "not run"
    if scored(attempts):
        return None
    if _among(attempts, [Outcome.ERRORED]):
        return "errored"
    return "unfinished" if any(attempt.running for attempt in attempts) else "no verdict"


def _differences(tasks: list[TaskResult]) -> list[Difference]:
    both = [task for task in tasks if task.a and task.b]
    readers: dict[str, _Reader] = {what: attrgetter(field) for field, what in _SETTINGS.items()}
    sides = [attempt for task in both for attempt in task.a], [attempt for task in both for attempt in task.b]
    by_setup = {setup: recorded_settings(setup) for setup in {each.setup for side in sides for each in side}}
    settings: dict[int, dict[str, str]] = {}
    for side in sides:
        # Among trials that have settings, one with none has lost them. A side with none ran on the defaults.
        recorded = [attempt for attempt in side if by_setup[attempt.setup]]
        settings |= {attempt.trial_id: by_setup[attempt.setup] for attempt in recorded or side}

    def reader(name: str) -> _Reader:
        return lambda each: settings[each.trial_id].get(name, _NOT_SET) if each.trial_id in settings else None

    for name in sorted({name for found in by_setup.values() for name in found}):
        if len({found.get(name) for found in by_setup.values()}) > 1:
            readers.setdefault(name, reader(name))
    return [found for what, read in readers.items() if (found := _difference(both, what, read))]


def _difference(tasks: list[TaskResult], what: str, read: _Reader) -> Difference | None:
    names = []
    ours: set[str | float] = set()
    theirs: set[str | float] = set()
    for task in tasks:
        a, b = ({value for value in map(read, side) if value is not None} for side in (task.a, task.b))
        if a and b and a != b:
            names.append(task.task)
            ours |= a
            theirs |= b

    def written(values: set[str | float]) -> list[str]:
        return [value if isinstance(value, str) else f"{value:.10g}" for value in sorted(values)]

    return Difference(what, names, written(ours), written(theirs)) if names else None


def _move(tasks: list[TaskResult], field: str) -> Movement | None:
    read = attrgetter(field)

    def known(attempts: list[Attempt]) -> list[float]:
        return [value for attempt in scored(attempts) if (value := read(attempt)) is not None]

    means = [(sum(a) / len(a), sum(b) / len(b)) for t in tasks if (a := known(t.a)) and (b := known(t.b))]
    return (
        Movement(field, fmean(a for a, _ in means), fmean(b for _, b in means), len(means)) if means else None
    )


def _tag_moves(tasks: list[TaskResult]) -> list[Movement]:
    def shares(side: list[list[Attempt]]) -> dict[str, float]:
        seen = Counter((tag, len(group)) for group in side for attempt in group for tag in attempt.tags or ())
        total: dict[str, float] = {}
        for (tag, size), n in sorted(seen.items()):
            total[tag] = total.get(tag, 0) + n / size / len(side)
        return total

    a, b = shares([task.a for task in tasks]), shares([task.b for task in tasks])
    moves = (Movement(tag, a.get(tag, 0), b.get(tag, 0), len(tasks)) for tag in a.keys() | b.keys())
    return sorted(moves, key=lambda move: (-round(abs(move.b - move.a), 9), move.name))
