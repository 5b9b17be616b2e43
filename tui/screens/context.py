"""All that a screen knows of the app: what the screens share, and the messages by which they ask it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from textual.message import Message

from store.db.database import Store
from store.text import visible
from tui.background import Background, News
from tui.drawing.spans import Span, Spans, fit
from tui.screens.label_writer import LabelWriter
from tui.widgets.base import ThemedApp
from tui.widgets.dialogs import Dialog


@dataclass(slots=True)
class ScreenContext:
    store: Store
    background: Background
    labels: LabelWriter
    tags: Collection[str] = ()
    """Those of the trials in the grid."""
    held: str | None = None
    """Why the store cannot be read now."""
    tasks_folder: str = ""
    """Where the user last said that other agents' tasks are."""
    working: dict[object, str] = field(default_factory=dict)
    """The latest news of each piece of work in the background."""

    def banner(self, width: int) -> list[Spans]:
        held = [[Span(fit(f" {self.held}", width), "bold base on warn")]] if self.held else []
        return [*held, *([Span(f" ◌ {text}", "accent")] for text in self.working.values())]


class ReviewApp(ThemedApp, inherit_bindings=False):
    context: ScreenContext

    def warn(self, message: str) -> None:
        self.notify(visible(message), severity="error", timeout=12, markup=False)

    def ask[T](self, dialog: Dialog[T], answered: Callable[[T], object]) -> None:
        """`answered` is not called if the question is cancelled."""

        def closed(answer: T | None) -> None:
            if answer is not None:
                answered(answer)

        self.push_screen(dialog, closed)


@dataclass
class Open(Message):
    screen: str
    arguments: tuple[Any, ...]


@dataclass
class Told(Message):
    news: News
    source: object = None
    """The same for all news of one piece of work."""
    asker: object = None
    """The screen that started it."""
