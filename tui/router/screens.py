"""A router's policies side by side, and the episodes behind each row."""

from collections.abc import Sequence
from pathlib import Path

from rules.analysis.effect import Shift
from rules.analysis.router.evaluation import ALL, Play
from rules.analysis.router.model import load_router
from tui.reports import effects
from tui.reports.blocks import Block, Heading
from tui.router import page
from tui.router.pair import RouterPairScreen
from tui.router.reading import RouterStudy, study_router
from tui.screens.compare.result import ResultScreen
from tui.screens.compare.tasks import PairEntry, TaskRows, pair_entry
from tui.screens.compare.widgets import TableRows


class RouterScreen(ResultScreen[RouterStudy, TableRows]):
    def __init__(self, job_id: int, path: Path) -> None:
        super().__init__(TableRows())
        self._job_id, self._path = job_id, path
        self._places: list[tuple[str, str]] = []

    def read(self) -> RouterStudy:
        return study_router(self.store, self._job_id, load_router(self._path), self._path.name)

    def fill(self, result: RouterStudy) -> None:
        results = result.found.results
        self._places = [(policy, scope) for scope, own in results.items() for policy in ("", *own)]
        self.rows.take(effects.brief(page.policies_table(page.lines(results))))
        self.report.take([*page.notes(result.material), *page.details(result)])

    def head(self, result: RouterStudy) -> Sequence[Block]:
        # Always two lines of verdict, so that the list stays still as the cursor moves.
        verdict = page.verdict(result, *self._places[self.rows.cursor])[:2]
        return [page.title(result.name, result.material, "on"), *verdict, page.KEY]

    def on_rows_chosen(self) -> None:
        if self.result:
            self.push(EpisodesScreen(self.result, *self._places[self.rows.cursor]))


class EpisodesScreen(ResultScreen[list[PairEntry], TaskRows]):
    """One policy's episodes: changed ones first, then the other refreshed ones."""

    def __init__(self, study: RouterStudy, policy: str, scope: str) -> None:
        super().__init__(TaskRows("never", policy.partition(" ")[0].removeprefix("rate-"), "refresh"))
        self._study, self._policy, self._scope = study, policy, scope
        self._found = study.found.results[scope][policy]
        order = list(Shift)
        self._plays = sorted(self._found.plays, key=lambda p: (p.step is None, order.index(p.pair.shift)))

    def read(self) -> list[PairEntry]:
        return [
            pair_entry(play.pair)._replace(note=self._note(play), setting=play.episode.condition)
            for play in self._plays
        ]

    def _note(self, play: Play) -> str:
        when = "none" if play.step is None else f"step {play.step}"
        return f"{when}, {play.episode.condition}" if self._scope == ALL else when

    def head(self, result: list[PairEntry]) -> Sequence[Block]:
        return [
            Heading(
                f"{self._policy} · {self._scope}",
                page.title(self._study.name, self._study.material, "on").text,
            ),
            *page.verdict(self._study, self._policy, self._scope),
            *effects.glance(self._found.effect),
        ]

    def fill(self, result: list[PairEntry]) -> None:
        self.rows.take(result)
        self.report.take(page.evaluation_page(self._study))

    def on_rows_chosen(self) -> None:
        episodes = {play.episode.trial_id: play.episode for play in self._plays}
        self.push(RouterPairScreen(self.rows, self._policy, self._study.router, episodes))
