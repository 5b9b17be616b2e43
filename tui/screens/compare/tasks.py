"""The list of tasks or pairs, from which each opens side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis import wording
from rules.analysis.effect import Pair, Shift
from rules.analysis.jobs import TaskResult, telling_attempts
from rules.analysis.rates import Score
from store.records import Attempt
from tui.drawing.spans import Span, Spans, clip, fit_name
from tui.drawing.words import outcome_mark
from tui.reports.blocks import Tone, Words
from tui.reports.effects import FILLS
from tui.reports.experiment import place
from tui.widgets.rows import Rows

_MOST_MARKS = 5


class PairEntry(NamedTuple):
    """Something to open side by side. Each side may have several attempts, the most telling first."""

    task: str
    shift: Shift | None
    said: str
    left: Sequence[Attempt]
    right: Sequence[Attempt]
    note: str = ""
    setting: str = ""
    """Tells the pairs of one task apart."""

    def verdict(self) -> list[Span]:
        fill = FILLS[self.shift] if self.shift else Words(" ", Tone.DIM)
        ink = "bold " * (self.shift in (Shift.HARMED, Shift.RESCUED)) + fill.tone.value
        return [Span(f"{fill.text} {self.said}", ink)]


def task_entry(task: TaskResult, repeated: bool) -> PairEntry:
    left, right = telling_attempts(task)
    if not task.pair:
        return PairEntry(task.task, None, "excluded", left, right, task.excluded or "")
    failures = [tag for side in (right, left) for tag in sorted(side[0].tags or ())]
    note = ", ".join(map(wording.tag_name, dict.fromkeys(failures)))
    return PairEntry(task.task, task.pair.shift, wording.pair_name(task.pair, repeated), left, right, note)


def pair_entry(pair: Pair) -> PairEntry:
    def side(trial_id: int | None, score: Score, doubted: int) -> list[Attempt]:
        outcome = "passed" if score.passed else "failed"
        return [] if trial_id is None else [Attempt(trial_id, pair.task, outcome, doubted=bool(doubted))]

    left, right = map(side, (pair.baseline_id, pair.treated_id), (pair.before, pair.after), pair.doubted)
    setting = place(pair)
    return PairEntry(pair.task, pair.shift, wording.pair_name(pair), left, right, setting, setting)


class TaskRows(Rows):
    def __init__(self, left: str, right: str, note: str) -> None:
        super().__init__()
        self.entries: Sequence[PairEntry] = ()
        self._names = (left, right, note)
        self._longest = self._side = 0

    def take(self, entries: Sequence[PairEntry]) -> None:
        """The cursor stays on its task and setting."""
        was = (self.entries[self.cursor].task, self.entries[self.cursor].setting) if self.cursor else None
        self.entries = entries
        self._longest = max((len(entry.task) for entry in entries), default=0)
        most = max((len(side) for entry in entries for side in (entry.left, entry.right)), default=0)
        self._side = 2 + max(
            most if most <= _MOST_MARKS else 2 * len(str(most)) + 1, *map(len, self._names[:2])
        )
        self.show(len(entries), next((n for n, e in enumerate(entries) if (e.task, e.setting) == was), 0))

    def titles(self, width: int) -> Spans:
        left, right, note = ([Span(name, "muted")] for name in self._names)
        return self._columns([], Span("task", "muted"), left, right, note, width)

    def row(self, index: int, width: int) -> Spans:
        entry = self.entries[index]
        sides = _marks(entry.left), _marks(entry.right)
        return self._columns(entry.verdict(), Span(entry.task), *sides, [Span(entry.note, "muted")], width)

    def _columns(
        self, verdict: Spans, task: Span, left: Spans, right: Spans, note: Spans, width: int
    ) -> Spans:
        room = max(min(self._longest, width - 2 * self._side - 37), 8)
        name = Span(f"{fit_name(task.text, room)}  ", task.ink)
        return clip(
            [*clip(verdict, 15), name, *clip(left, self._side), *clip(right, self._side), *note], width
        )


def _marks(attempts: Sequence[Attempt]) -> list[Span]:
    if len(attempts) <= _MOST_MARKS:
        outcomes = sorted(
            ("running" if a.running else "doubted" if a.doubted else a.outcome for a in attempts),
            reverse=True,
        )
        return [outcome_mark(outcome) for outcome in outcomes]
    passed = sum(attempt.outcome == "passed" for attempt in attempts)
    return [Span(f"{passed}/{passed + sum(attempt.outcome == 'failed' for attempt in attempts)}")]
