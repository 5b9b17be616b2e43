"""A recovery experiment: condition by delay, and the pairs behind each row."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.analysis.effect import Effect, Shift
from rules.analysis.experiment import Setting, setting_of
from tui.reports import effects
from tui.reports import experiment as page
from tui.reports.blocks import Block, Heading, Paragraph, Tone
from tui.reports.study import Study, read_study
from tui.screens.compare.pair import PairScreen
from tui.screens.compare.result import ResultScreen
from tui.screens.compare.tasks import PairEntry, TaskRows, pair_entry
from tui.screens.compare.widgets import TableRows


class Group(NamedTuple):
    """One row: an operation in one setting, or in all."""

    operation: str
    setting: Setting | None
    effect: Effect

    @property
    def name(self) -> str:
        return page.place(self.setting) if self.setting else "all"


class ExperimentScreen(ResultScreen[Study, TableRows]):
    def __init__(self, job_id: int) -> None:
        super().__init__(TableRows())
        self._job_id = job_id
        self._cohort = 0
        self._groups: list[Group | Heading] = []

    def read(self) -> Study:
        return read_study(self.store, self._job_id)

    def fill(self, result: Study) -> None:
        cohorts = page.cohorts(result.found)
        self._cohort %= len(cohorts)
        label, cohort = cohorts[self._cohort]
        self._groups = []
        for operation, effect in cohort.operations.items():
            own = [
                Group(operation, at, found)
                for at, found in cohort.settings.items()
                if at.operation == operation
            ]
            self._groups += [
                Heading(operation, label),
                Group(operation, None, effect),
                *(own if len(own) > 1 else ()),
            ]
        rows = [row if isinstance(row, Heading) else (f"  {row.name}", row.effect) for row in self._groups]
        self.rows.take(effects.brief(effects.effects_table("", rows)))
        self.report.take(page.experiment_page(result)[1:])

    def head(self, result: Study) -> Sequence[Block]:
        group = self._groups[self.rows.cursor]
        assert isinstance(group, Group)
        # Always two lines of verdict, so that the list stays still as the cursor moves.
        answer, figures, *_ = page.verdict(group.operation, group.effect, group.setting)
        found = result.found
        gaps = {"missing pairs": found.missing, "excluded tasks": sum(map(len, result.excluded.values()))}
        said = ", ".join(f"{name}: {n:,}" for name, n in gaps.items() if n).capitalize()
        return [
            page.title(result),
            *([Paragraph(said, Tone.WARN)] if said else ()),
            answer,
            figures,
            effects.legend(),
        ]

    def on_rows_chosen(self) -> None:
        group = self._groups[self.rows.cursor]
        if self.result and isinstance(group, Group):
            self.push(PairsScreen(self.result, self._cohort, group))

    def action_cycle_cohort(self) -> None:
        if self.result and len(page.cohorts(self.result.found)) > 1:
            self._cohort += 1
            self.show(self.result)
        else:
            self.say("There is only one cohort here.")


class PairsScreen(ResultScreen[list[PairEntry], TaskRows]):
    """The pairs of one row, changed ones first."""

    def __init__(self, study: Study, cohort: int, group: Group) -> None:
        super().__init__(TaskRows("without", "with", "setting"))
        self._study, self._group = study, group
        self._label, self._cohort = page.cohorts(study.found)[cohort]

    def read(self) -> list[PairEntry]:
        operation, setting, _ = self._group
        pairs = [
            p for p in self._cohort.pairs if p.operation == operation and setting in (None, setting_of(p))
        ]
        return [pair_entry(pair) for shift in Shift for pair in pairs if pair.shift is shift]

    def head(self, result: list[PairEntry]) -> Sequence[Block]:
        group = self._group
        title = Heading(f"{group.operation} · {group.name}", " · ".join([*self._study.actors, self._label]))
        return [
            title,
            *page.verdict(group.operation, group.effect, group.setting),
            *effects.glance(group.effect),
        ]

    def fill(self, result: list[PairEntry]) -> None:
        self.rows.take(result)
        self.report.take(page.experiment_page(self._study))

    def on_rows_chosen(self) -> None:
        self.push(PairScreen(self.rows, "untouched", self._group.operation))
