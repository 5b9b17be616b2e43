"""The trial screen: the row as a map, the verdict, and five panes that follow one step."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from store.queries.grid import RowTag
from tui.background import ForkRequest
from tui.drawing.spans import pattern_of
from tui.drawing.suspects import NO_SUSPECTS, next_in_turn
from tui.drawing.verdict import summary, title
from tui.keys import KEYS
from tui.screens.grid.screen import GridScreen
from tui.screens.labelling import LabellingScreen, Subject
from tui.screens.trial.findings import FindingSection, overruled
from tui.screens.trial.forking import ask_for_fork
from tui.screens.trial.panes import NAMES, Panes
from tui.screens.trial.replaying import can_go_again, start_replay, with_tasks
from tui.screens.trial.verifier import FailedTestSection
from tui.screens.trial.view_model import ViewModel, load_view_model
from tui.widgets.base import Panel
from tui.widgets.dialogs import Prompt
from tui.widgets.pager import Pager
from tui.widgets.step_map import StepMap


class TrialScreen(LabellingScreen):
    BINDINGS = KEYS["Trial"] + KEYS["Steps"] + KEYS["Labelling"]

    def __init__(self, grid: GridScreen, model: ViewModel, number: int | None) -> None:
        super().__init__()
        self._grid, self.model = grid, model
        self.step = 0
        """Counted from 0."""
        self.panes = Panes()
        self.map = StepMap(self.go_to)
        self._title = Panel(lambda width: [title(self.model.stored, width)], ground="panel")
        self._summary = Panel(
            lambda width: summary(self.model.stored, self._go_to_number, width, unfold=True)
        )
        self._opens_at = number
        self._search = grid.view.search
        self._left_at: list[int] = []
        """The steps from which subagents were opened."""

    @property
    def trial_id(self) -> int:
        return self.model.stored.trial_id

    def body(self) -> ComposeResult:
        yield from (self._title, self.map, self._summary, self.panes)

    def on_mount(self) -> None:
        self._begin(self._opens_at, self.model)

    def start_afresh(self, model: ViewModel, number: int | None) -> None:
        self.abandon("open")
        self._search = self._grid.view.search
        self.say("")
        self.banner.redraw()
        self.panes.reset()
        self._begin(number, model)

    def turn_to(self, trial_id: int, number: int | None) -> None:
        """Turn to another trial, in the same pane."""
        self.load(partial(load_view_model, self.store, trial_id), partial(self._begin, number), "open")

    def _begin(self, number: int | None, model: ViewModel) -> None:
        self.abandon("renew")
        self._left_at.clear()
        self._take(model, keep_place=False)
        last = len(model.transcript) - 1
        if number is None and model.stored.suspects:
            number = model.stored.suspects[0].step
        self.go_to((self.map.tagged or [last])[0] if number is None else model.place(number))
        pattern, output = pattern_of(self._search), model.stored.trial.verifier.output
        if pattern and self._grid.view.hits.get(self.trial_id) == [] and pattern.search(output):
            self.panes.activate("verifier")
            self._light(seek=True, leave=True)
        else:
            self._light(seek=True)

    def store_changed(self) -> None:
        self.reload(lambda: load_view_model(self.store, self.trial_id), self._renew, "renew")

    def _renew(self, model: ViewModel) -> None:
        if model.stored != self.model.stored:
            self._take(model, keep_place=True)
            self.go_to(self.step, self.panes.transcript, self.panes.terminal)
            self._light(seek=False)

    def _take(self, model: ViewModel, *, keep_place: bool) -> None:
        self.model, panes = model, self.panes
        self.map.cursor = self.step = min(self.step, len(model.transcript) - 1)
        self.map.show(model.stored)
        panes.transcript.show(model.transcript, keep_place=keep_place)
        panes.terminal.show(model.terminal, keep_place=keep_place)
        panes.verifier.show(model.verifier, keep_place=keep_place)
        panes.findings.show(model.findings, keep_place=keep_place)
        self._title.redraw()
        self._summary.redraw()
        self.refresh_bindings()

    def go_to(self, step: int, *still: Pager) -> None:
        """Move every pane to a step, but those that are to stay still."""
        model, panes = self.model, self.panes
        self.step = max(min(step, len(model.transcript) - 1), 0)
        self.map.point_at(self.step)
        command = max(bisect_right(model.commands, self.step) - 1, 0)
        for pager, section in ((panes.transcript, self.step), (panes.terminal, command)):
            if pager not in still:
                pager.go_to(section)
        if panes.shows("workspace"):
            panes.workspace.show(model.stored, model.number(self.step))

    def _go_to_number(self, number: int) -> None:
        self.go_to(self.model.place(number))

    def on_panes_changed(self) -> None:
        self.go_to(self.step, self.panes.transcript, self.panes.terminal)

    def on_pager_moved(self, event: Pager.Moved) -> None:
        if event.pager is self.panes.transcript:
            self.go_to(event.pager.current, event.pager)
        elif event.pager is self.panes.terminal and self.model.commands:
            self.go_to(self.model.commands[event.pager.current], event.pager)

    def on_pager_chosen(self, event: Pager.Chosen) -> None:
        subagent = self.model.subagent(self.step) if event.pager is self.panes.transcript else None
        section = event.pager.sections[event.pager.current]
        if isinstance(section, FindingSection):
            self._follow(section.steps, "This is about the whole trial, not a step.")
        elif isinstance(section, FailedTestSection):
            suspects = [suspect.step for suspect in self.model.stored.suspects]
            self._follow(section.steps or suspects[:1], NO_SUSPECTS)
            if suspects and not section.steps:
                self.say("This test names nothing that a step touched. Here is the first suspect.")
        elif subagent is not None:
            self._left_at.append(self.step)
            self.go_to(subagent)
            self.say("In the subagent. Esc goes back to the step that started it.")
        else:
            event.pager.action_fold()

    def _follow(self, numbers: Sequence[int], otherwise: str) -> None:
        """Go to the next of the steps that a pane points at, with the transcript in view."""
        if numbers:
            self._go_to_number(next_in_turn(numbers, self.model.number(self.step)))
            if not self.panes.shows("transcript"):
                self.panes.activate("transcript")
        else:
            self.say(otherwise)

    def _pointed_finding(self) -> FindingSection | None:
        pager = self.panes.findings
        section = pager.sections[pager.current] if self.panes.active == "findings" else None
        return section if isinstance(section, FindingSection) else None

    def subject(self) -> Subject:
        stored, pointed = self.model.stored, self._pointed_finding()
        return Subject(
            stored.trial.task or stored.trial.name,
            stored.trial.key,
            stored.trial.digest,
            [RowTag(tag.tag, tag.steps, tag.origin == "human") for tag in stored.tags],
            self.model.number(self.step),
            [RowTag(finding.tag, finding.steps, True) for finding in overruled(stored)],
            pointed.tag or None if pointed else None,
        )

    def selected_text(self) -> str:
        return self.panes.pager.text()

    def action_pane(self, name: str) -> None:
        self.panes.activate(name)

    def action_cycle_pane(self, way: int) -> None:
        self.panes.activate(NAMES[(NAMES.index(self.panes.active) + way) % len(NAMES)])

    def action_step(self, by: int) -> None:
        self.go_to(self.step + by)

    def action_step_edge(self, way: int) -> None:
        self.go_to(way * len(self.model.transcript))

    def action_zoom(self) -> None:
        self.map.zoom()

    def action_toggle_summary(self) -> None:
        self._summary.display = not self._summary.display

    def _seek(self, steps: Sequence[int], way: int, otherwise: str) -> None:
        """Go to the next of some steps, round the end if need be."""
        if steps:
            self.go_to(next((step for step in steps[::way] if (step - self.step) * way > 0), steps[::way][0]))
        else:
            self.say(otherwise)

    def action_tagged_step(self, way: int) -> None:
        self._seek(self.map.tagged, way, "No step of this trial is tagged.")

    def action_suspect_step(self) -> None:
        self._follow([suspect.step for suspect in self.model.stored.suspects], NO_SUSPECTS)

    def action_changed_step(self, way: int) -> None:
        self._seek(self.model.changing(), way, "No step is seen to change a file.")
        self.panes.activate("workspace")

    @property
    def _searched(self) -> str:
        return "file on show" if self.panes.active == "workspace" else self.panes.active

    def action_search(self) -> None:
        def start(text: str) -> None:
            self._search = text
            self._light(seek=True, leave=True)

        self.app.ask(Prompt(f"Search the {self._searched}"), start)

    def _light(self, *, seek: bool, leave: bool = False) -> None:
        """Light the search's matches. `seek` scrolls to one in this step, and `leave` to one elsewhere."""

        def lit(steps: list[int]) -> None:
            self.map.found = steps
            self.map.redraw()
            if pattern and seek and not self.panes.pager.find(1, onward=False) and leave:
                self.action_match(1)

        pattern = pattern_of(self._search)
        for pager in self.panes.query(Pager):
            pager.light(pattern)
        if pattern:
            self.load(partial(self.model.matching, pattern), lit, "search")
        else:
            self.abandon("search")
            lit([])

    def action_match(self, way: int) -> None:
        if not self._search:
            self.say("/ searches.")
        elif not self.panes.pager.next_match(way):
            self.say(f"“{self._search}” is not in the {self._searched}.")

    def action_neighbour(self, way: int) -> None:
        grid = self._grid
        # A trial that a label has just filtered out has left the cursor on the one after it.
        if grid.go_to(self.trial_id, None) or way < 0:
            grid.table.action_move(way)
        if (row := grid.table.trial) and row.trial_id != self.trial_id:
            self.turn_to(row.trial_id, grid.step_number)
        else:
            self.say(f"This is the {'last' if way > 0 else 'first'} trial in the grid.")

    def action_next_unreviewed(self) -> None:
        grid = self._grid
        if row := grid.go_to_unreviewed(self, from_cursor=not grid.go_to(self.trial_id, None)):
            self.turn_to(row.trial_id, grid.step_number)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("fork", "replay") or can_go_again(self.model.stored.trial)

    def action_fork(self) -> None:
        if (number := self.model.number(self.step)) is not None:
            request = partial(ForkRequest, self.trial_id, number)
            with_tasks(self, self.model.stored.trial, lambda tasks: ask_for_fork(self, request(tasks=tasks)))

    def action_replay(self) -> None:
        start_replay(self, self.model.stored)

    def action_back(self) -> None:
        if self.panes.workspace.pager.has_focus:
            self.panes.activate("workspace")
        elif self._left_at:
            self.go_to(self._left_at.pop())
        else:
            self.action_leave()

    def action_leave(self) -> None:
        self._grid.go_to(self.trial_id, self.model.number(self.step))
        self.app.pop_screen()


def show_trial(grid: GridScreen, model: ViewModel, number: int | None) -> None:
    """Building the screen takes longer than filling it, so one is kept and used again."""
    app = grid.app
    if not app.is_screen_installed("trial"):
        app.install_screen(TrialScreen(grid, model, number), "trial")
        app.push_screen("trial")
    elif (kept := app.get_screen("trial", TrialScreen)) in app.screen_stack:
        app.push_screen(TrialScreen(grid, model, number))
    else:
        kept.start_afresh(model, number)
        app.push_screen(kept)
