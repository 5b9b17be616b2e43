"""The reviewer: its screens, its themes, and its watch on the store.

Screens other than the grid are imported late, in a worker, so that the first screen need not wait for them.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from textual.events import Event, Key, Paste
from textual.theme import Theme

from store.db.database import Store
from tui.background import Background, WorkState
from tui.drawing.spans import Span
from tui.screens.base import ReviewScreen, review_screens
from tui.screens.context import Open, ReviewApp, ScreenContext, Told
from tui.screens.grid.catalog import TrialCatalog
from tui.screens.grid.screen import GridScreen
from tui.screens.grid.view_state import ShowInGrid
from tui.screens.help import Command, HelpScreen, commands
from tui.screens.label_writer import LabelWriter
from tui.screens.store_watch import WATCH_EVERY_S, StoreWatch
from tui.theme import THEMES, Palette
from tui.widgets.dialogs import Choice, Picker, Prompt
from tui.widgets.typeahead import Typeahead

# A screen asks for another by its name here.
_SCREENS = {
    "agreement": "tui.screens.agreement:AgreementScreen",
    "compare": "tui.screens.compare.screen:CompareScreen",
    "experiment": "tui.screens.compare.experiment:ExperimentScreen",
    "groups": "tui.screens.groups:GroupsScreen",
    "harness": "tui.screens.compare.harness:HarnessScreen",
    "router": "tui.router.screens:RouterScreen",
    "sql": "tui.screens.sql.screen:SqlScreen",
    "summary": "tui.screens.summary:SummaryScreen",
    "tasks": "tui.screens.tasks:TasksScreen",
    "trial": "tui.screens.trial.screen:TrialScreen",
}


class Reviewer(ReviewApp, inherit_bindings=False):
    TITLE = "stepgrid"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    * { scrollbar-size-vertical: 1; scrollbar-background: $background; scrollbar-color: $foreground 25%; }
    Rows { scrollbar-size-vertical: 0; }
    ToastRack { margin-bottom: 1; }
    """

    def __init__(
        self,
        store: Store,
        background: Background,
        paths: Sequence[str] = (),
        theme: str = "dark",
        early: Future[TrialCatalog] | None = None,
    ) -> None:
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        labels = LabelWriter(self, store, lambda news: self.post_message(Told(news)))
        self.context = ScreenContext(store, background, labels)
        self.animation_level = "none"
        for each in THEMES:
            self.register_theme(each)
        self.theme = "plain" if self.no_color else theme
        self.palette = Palette(self.current_theme)
        self._typeahead = Typeahead(self, super().on_event)
        self.grid = GridScreen(tuple(paths), early)
        self.store_watch = StoreWatch(self.grid)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            await self._typeahead.put(event)
        else:
            await super().on_event(event)

    def get_default_screen(self) -> GridScreen:
        return self.grid

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._repaint, immediate=True)
        self.set_interval(WATCH_EVERY_S, self.store_watch.tick)

    def on_grid_screen_complete(self) -> None:
        """Start what can wait until the grid is loaded."""
        self.run_worker(partial(resolve_name, _SCREENS["trial"]), thread=True)
        self.grid.in_background(partial(self.context.background.follow, self.grid.paths))

    def _repaint(self, theme: Theme) -> None:
        self.palette = self.palette if self.no_color else Palette(theme)
        for screen in self.screen_stack:
            for widget in screen.query("Themed"):
                widget.refresh()

    def say(self, message: str) -> None:
        review_screens(self)[-1].say(message)

    def on_told(self, message: Told) -> None:
        news, working = message.news, self.context.working
        working.pop(message.source, None)
        if news.state is WorkState.WORKING:
            working[message.source] = news.text
        elif news.text:
            (self.say if news.state is WorkState.DONE else self.warn)(news.text)
        for screen in review_screens(self):
            screen.banner.redraw()
        self.store_watch.look()
        # A fork opens for someone who has stayed to wait for it, and never over other work.
        if news.experiment and self.screen is message.asker:
            self.action_show("experiment", news.experiment, saying=news.text)

    def on_open(self, message: Open) -> None:
        if message.screen == "trial":
            self._show_trial(*message.arguments)
        else:
            self.action_show(message.screen, *message.arguments)

    def on_show_in_grid(self, message: ShowInGrid) -> None:
        self._back_to(self.grid)
        self.grid.show_only(message)

    def _open(self, prepare: Callable[[], Callable[[], object]]) -> None:
        """Prepare a screen in a worker, then show it, unless the user has gone elsewhere meanwhile."""
        asker = review_screens(self)[-1]
        asker.load(prepare, lambda show: asker.is_active and show(), "open")

    def _show_trial(self, trial_id: int, step: int | None) -> None:
        """The screen opens once the trial is loaded, so that it is laid out only once."""
        loader = self.grid.loader_of(trial_id)

        def prepare() -> Callable[[], object]:
            from tui.screens.trial.screen import show_trial
            from tui.screens.trial.view_model import load_view_model

            model = load_view_model(self.context.store, trial_id, loader.result() if loader else None)
            return partial(show_trial, self.grid, model, step)

        self._open(prepare)

    def action_show(self, name: str, *arguments: object, saying: str = "") -> None:
        """A screen that takes no arguments is made once, and keeps its state."""

        def show(make: Callable[..., ReviewScreen]) -> None:
            if not arguments and not self.is_screen_installed(name):
                self.install_screen(make(), name)
            screen = make(*arguments) if arguments else self.get_screen(name, ReviewScreen)
            if screen not in self.screen_stack:
                self.push_screen(screen)
            self._back_to(screen)
            if saying:
                self.call_after_refresh(self.say, saying)

        self._open(lambda: partial(show, resolve_name(_SCREENS[name])))

    def _back_to(self, screen: ReviewScreen) -> None:
        while self.screen is not screen:
            self.pop_screen()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (isinstance(self.screen, ReviewScreen) and self.screen.opened_by in (action, *parameters))

    def action_compare(self) -> None:
        self.action_show("compare", self.grid.table.trial.job_id if self.grid.table.trial else None)

    def action_survey(self, name: str) -> None:
        """Open a screen on the jobs, agents and tasks that the grid is filtered to."""
        self._back_to(self.grid)
        self.action_show(name, self.grid.view.selection())

    def action_help(self) -> None:
        if not isinstance(self.screen, HelpScreen):
            self.push_screen(HelpScreen(self.screen))

    def action_cycle_theme(self) -> None:
        names = [theme.name for theme in THEMES]
        self.theme = names[(names.index(self.theme) + 1) % len(names) if self.theme in names else 0]
        self.say(f"Theme: {self.theme}. To start with it, set STEPGRID_THEME={self.theme}.")

    def action_import(self) -> None:
        def follow(typed: str) -> str:
            path = str(Path(typed).expanduser().resolve())
            self.context.background.follow([path], self.grid.listener())
            return path

        def answered(typed: str) -> None:
            if typed.strip():
                self._back_to(self.grid)
                self.grid.load(partial(follow, typed.strip()), self.grid.widen, "import")

        self.ask(Prompt("Import and follow", "a job folder, a trial folder or a trajectory file"), answered)

    def action_palette(self) -> None:
        themes = [
            Choice[Command](partial(setattr, self, "theme", name), [Span(f"Theme: {name}")])
            for name in dict.fromkeys([*(theme.name for theme in THEMES), *self.available_themes])
        ]
        self.ask(Picker("Commands", [*commands(self.screen), *themes]), self.call_later)
