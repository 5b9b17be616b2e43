"""The reviewer: its screens, its themes, and its watch on the store.

Screens other than the grid are imported late, in a worker, so that the first screen need not wait for them.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from textual.app import App
from textual.events import Event, Key, Paste
from textual.message import Message
from textual.theme import Theme

from store.db.database import Store
from store.text import visible
from tui.background import Backstage, Listener, News, Tone
from tui.commands import Command, commands
from tui.drawing.spans import Span, Spans, fit
from tui.label_book import LabelBook
from tui.screens.base import ReviewScreen
from tui.screens.grid.screen import GridScreen
from tui.screens.help import HelpScreen
from tui.theme import THEMES, Palette
from tui.typeahead import Typeahead
from tui.watch import Watch
from tui.widgets.dialogs import Choice, Picker, Prompt


class Reviewer(App[None], inherit_bindings=False):
    TITLE = "stepgrid"
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    * { scrollbar-size-vertical: 1; scrollbar-background: $background; scrollbar-color: $foreground 25%; }
    Rows { scrollbar-size-vertical: 0; }
    ToastRack { margin-bottom: 1; }
    """

    @dataclass
    class Told(Message):
        source: object
        asker: ReviewScreen | None
        news: News

    def __init__(
        self, store: Store, backstage: Backstage, paths: Sequence[str] = (), theme: str = "dark"
    ) -> None:
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.store = store
        self.backstage = backstage
        self.paths = tuple(paths)
        self.labels = LabelBook(self)
        self.held: str | None = None
        self.working: dict[object, str] = {}
        self.animation_level = "none"
        for each in THEMES:
            self.register_theme(each)
        self.theme = "plain" if self.no_color else theme
        self.palette = Palette(self.current_theme)
        self._typeahead = Typeahead(self, super().on_event)
        self.store_watch = Watch(self)
        self.grid = GridScreen(self.paths)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            await self._typeahead.put(event)
        else:
            await super().on_event(event)

    def get_default_screen(self) -> GridScreen:
        return self.grid

    def on_mount(self) -> None:
        self.theme_changed_signal.subscribe(self, self._repaint, immediate=True)

    def begin(self) -> None:
        """Start what can wait until the grid is loaded."""
        self.run_worker(partial(import_module, "tui.screens.trial.screen"), thread=True)
        self.run_worker(partial(self.backstage.follow, self.paths, self.listener()), thread=True)

    def _repaint(self, theme: Theme) -> None:
        self.palette = self.palette if self.no_color else Palette(theme)
        for screen in self.screen_stack:
            for widget in screen.query("Inked"):
                widget.refresh()

    def review_screens(self) -> list[ReviewScreen]:
        return [screen for screen in self.screen_stack if isinstance(screen, ReviewScreen)]

    def say(self, message: str) -> None:
        self.review_screens()[-1].say(message)

    def warn(self, message: str) -> None:
        self.notify(visible(message), severity="error", timeout=12, markup=False)

    def banner(self, width: int) -> list[Spans]:
        held = [[Span(fit(f" {self.held}", width), "bold base on warn")]] if self.held else []
        return [*held, *([Span(f" ◌ {text}", "accent")] for text in self.working.values())]

    def store_held(self, holder: str | None) -> None:
        before, self.held = self.held, holder
        if before != holder:
            for screen in self.review_screens():
                screen.banner.redraw()
                if holder is None:
                    screen.store_freed()

    def listener(self, asker: ReviewScreen | None = None) -> Listener:
        source = object()
        return lambda news: self.post_message(self.Told(source, asker, news))

    def on_reviewer_told(self, message: Told) -> None:
        news = message.news
        self.working.pop(message.source, None)
        if news.tone is Tone.WORKING:
            self.working[message.source] = news.text
        elif news.text:
            (self.say if news.tone is Tone.DONE else self.warn)(news.text)
        for screen in self.review_screens():
            screen.banner.redraw()
        self.store_watch.look()
        # A fork opens for someone who has stayed to wait for it, and never over other work.
        if news.experiment and self.screen is message.asker:
            self._open("tui.screens.compare.experiment", partial(self._show_fork, news))

    def _show_fork(self, news: News, module: ModuleType) -> None:
        self.push_screen(module.ExperimentScreen(news.experiment))
        self.call_after_refresh(self.say, news.text)

    def _open(self, module: str, show: Callable[[ModuleType], object]) -> None:
        """Import a screen's module, then show it, unless the user has gone elsewhere meanwhile."""
        asker = self.review_screens()[-1]
        asker.load(partial(import_module, module), lambda found: asker.is_active and show(found), "open")

    def open_trial(self, trial_id: int, step: int | None = None) -> None:
        """The screen opens once the trial is loaded, so that it is laid out only once."""
        asker, reading = self.review_screens()[-1], self.grid.reading_of(trial_id)

        def read() -> Callable[[], object]:
            from tui.screens.trial.screen import show_trial
            from tui.screens.trial.view_model import read_dossier

            at_hand = reading.result() if reading else None
            return partial(show_trial, self, read_dossier(self.store, trial_id, at_hand), step)

        asker.load(read, lambda show: asker.is_active and show(), "open")

    def back_to_grid(self) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()

    def _show(self, name: str, screen: type[ReviewScreen]) -> None:
        """Open one of the screens that keep their state, or go back to it."""
        if not self.is_screen_installed(name):
            self.install_screen(screen(), name)
        wanted = self.get_screen(name, screen)
        if wanted not in self.screen_stack:
            self.push_screen(wanted)
        while self.screen is not wanted:
            self.pop_screen()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A screen does not offer the key that leads to it."""
        return not (isinstance(self.screen, ReviewScreen) and self.screen.opened_by == action)

    def action_sql(self) -> None:
        self._open("tui.screens.sql.screen", lambda module: self._show("sql", module.SqlScreen))

    def action_agreement(self) -> None:
        self._open("tui.screens.agreement", lambda module: self._show("agreement", module.AgreementScreen))

    def action_compare(self) -> None:
        job_id = self.grid.table.trial.job_id if self.grid.table.trial else None
        self._open(
            "tui.screens.compare.screen", lambda module: self.push_screen(module.CompareScreen(job_id))
        )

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
            self.backstage.follow([path], self.listener())
            return path

        def answered(typed: str | None) -> None:
            if typed and typed.strip():
                self.back_to_grid()
                self.grid.load(partial(follow, typed.strip()), self.grid.widen, "import")

        self.push_screen(
            Prompt("Import and follow", "a job folder, a trial folder or a trajectory file"), answered
        )

    def action_palette(self) -> None:
        themes = [
            Choice[Command](partial(setattr, self, "theme", name), [Span(f"Theme: {name}")])
            for name in dict.fromkeys([*(theme.name for theme in THEMES), *self.available_themes])
        ]
        picker = Picker("Commands", [*commands(self.screen), *themes])
        self.push_screen(picker, self._obey)

    def _obey(self, command: Command | None) -> None:
        if command:
            self.call_later(command)
