"""A trial loaded and made ready for its panes, in a worker."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from store.db.database import Store
from store.queries.trials import load_trial
from store.records import StoredTrial
from tui.drawing.calls import learn_languages
from tui.drawing.sections import Fixed, Section
from tui.drawing.spans import line
from tui.drawing.steps import StepSection, TerminalSection
from tui.screens.trial.findings import finding_sections
from tui.screens.trial.verifier import verifier_sections


@dataclass(slots=True)
class ViewModel:
    """Steps are counted from 0, whatever their numbers."""

    stored: StoredTrial
    transcript: list[Section]
    terminal: list[Section]
    commands: list[int]
    """The step of each of the terminal's sections."""
    verifier: list[Section]
    findings: list[Section]

    def place(self, number: int) -> int:
        steps = self.stored.trial.steps
        return max(min(bisect_left(steps, number, key=lambda step: step.number), len(steps) - 1), 0)

    def number(self, step: int) -> int | None:
        steps = self.stored.trial.steps
        return steps[step].number if steps else None

    def changing(self) -> list[int]:
        return sorted({self.place(change.step) for change in self.stored.review.files})

    def matching(self, pattern: re.Pattern[str]) -> list[int]:
        return [n for n, section in enumerate(self.transcript) if pattern.search(section.text())]

    def subagent(self, step: int) -> int | None:
        """The first step of the subagent that this step started."""
        number, steps = self.number(step), self.stored.trial.steps
        return next((n for n, other in enumerate(steps) if other.parent == number), None)


def load_view_model(store: Store, trial_id: int, at_hand: StoredTrial | None = None) -> ViewModel:
    stored = at_hand or load_trial(store, trial_id)
    steps = stored.trial.steps
    commands = [n for n, step in enumerate(steps) if any(call.command is not None for call in step.calls)]
    learn_languages(stored.trial)
    nothing = f"No steps are recorded. {stored.trial.problem or ''}"
    return ViewModel(
        stored,
        [StepSection(stored, n) for n in range(len(steps))] or [Fixed([line(nothing, "muted")])],
        [TerminalSection(stored, n) for n in commands]
        or [Fixed([line("This trial ran no shell command.", "muted")])],
        commands,
        verifier_sections(stored),
        finding_sections(stored),
    )
