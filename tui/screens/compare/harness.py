"""A harness benchmark: the heat map, and each pair of harnesses to open."""

from collections.abc import Sequence

from rules.analysis import wording
from rules.analysis.effect import Effect
from rules.analysis.harness import Duel, ModelResult, compare_harnesses
from store.queries import scores
from tui.reports import effects
from tui.reports.blocks import Block, Heading
from tui.reports.harness import details, heat_map, model_name
from tui.reports.sides import Side
from tui.screens.compare.jobs import JobsScreen
from tui.screens.compare.result import ResultScreen
from tui.screens.compare.widgets import TableRows


class HarnessScreen(ResultScreen[list[ModelResult], TableRows]):
    def __init__(self, job: Side) -> None:
        super().__init__(TableRows())
        self._job = job
        self._matches: dict[int, tuple[ModelResult, Duel]] = {}

    def read(self) -> list[ModelResult]:
        job_id = self._job.arms[0].job_id
        self._job = self._job._replace(
            arms=tuple(a for a in scores.arms(self.store) if a.job_id == job_id) or self._job.arms
        )
        return compare_harnesses(scores.attempts(self.store, self._job.arms))

    def head(self, result: list[ModelResult]) -> Sequence[Block]:
        return heat_map(self._job.name, result)

    def fill(self, result: list[ModelResult]) -> None:
        rows: list[tuple[str, Effect] | Heading] = []
        self._matches = {}
        for model in result:
            rows.append(Heading(model_name(model), wording.harness_advice(model)))
            for duel in model.duels:
                self._matches[len(rows)] = model, duel
                rows.append((f"  {duel.first} → {duel.second}", duel.effect))
        self.rows.take(effects.brief(effects.effects_table("", rows)))
        self.report.take(details(result))

    def on_rows_chosen(self) -> None:
        if match := self._matches.get(self.rows.cursor):
            model, duel = match
            arms = tuple(
                arm for arm in self._job.arms if (arm.agent, arm.model) == (model.agent, model.model)
            )
            sides = Side(duel.first, arms), Side(duel.second, arms)
            self.push(JobsScreen(*sides, lambda attempt, side: attempt.harness == side.name))
