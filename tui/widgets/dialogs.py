"""Small questions: choose one of several things, or type a line."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.events import Key
from textual.screen import ModalScreen
from textual.widgets import Input

from store.text import one_line
from tui.drawing.spans import Span, Spans, line, spread, wrap
from tui.keys import KEYS
from tui.widgets.base import Panel
from tui.widgets.rows import Rows

_DIGITS = "123456789"


@dataclass(slots=True)
class Choice[T]:
    value: T
    label: Spans
    remark: str = ""
    also: str = ""
    """Another name by which typing finds it."""
    key: str = ""
    """Picks it from a short list, in place of its digit."""
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "".join([*(span.text for span in self.label), " ", self.also]).casefold()


class Dialog[T](ModalScreen[T]):
    """Esc answers None."""

    BINDINGS = KEYS["Dialog"]
    DEFAULT_CSS = """
    Dialog { align: center top; background: $background 55%; }
    Dialog > Vertical {
        width: 76; max-width: 100%; height: auto; margin-top: 3;
        border: round $primary; background: $background;
    }
    Dialog Input, Dialog Input:focus { margin: 0 1; background: $panel; background-tint: $panel 0%; }
    """

    def __init__(self, question: str, hint: str) -> None:
        super().__init__()
        self._heading = Panel(
            lambda width: [spread([Span(f" {question}", "bold")], [Span(f" {hint} ", "muted")], width)]
        )

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self._heading
            yield from self.body()


class Prompt(Dialog[str]):
    def __init__(self, question: str, placeholder: str = "", notes: Sequence[str] = ()) -> None:
        super().__init__(question, "⏎ ok · esc cancel")
        self._notes = [line(one_line(note), "", (Span(" "),)) for note in notes]
        self._input = Input(placeholder=placeholder, compact=True)

    def body(self) -> ComposeResult:
        if self._notes:
            yield Panel(lambda width: [row for note in self._notes for row in wrap(note, width - 1)])
        yield self._input

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class _Choices[T](Rows):
    shown: Sequence[Choice[T]] = ()
    numbered = False
    notice = (line(" Nothing matches.", "muted"),)

    def row(self, index: int, width: int) -> Spans:
        choice = self.shown[index]
        number = Span(f"{choice.key or index + 1} " if self.numbered else "", "bold accent")
        return spread([number, *choice.label], [Span(f" {choice.remark} ", "muted")], width)


class Picker[T](Dialog[T]):
    """Up to nine choices are picked by a digit; more are narrowed by typing."""

    def __init__(self, question: str, choices: Sequence[Choice[T]], *, typed: bool = False) -> None:
        self._typed = typed or len(choices) > len(_DIGITS)
        super().__init__(question, "⏎ choose · esc cancel")
        self._choices = choices
        self._text = ""
        self._list = _Choices[T]()
        self._list.numbered = self._list.can_focus = not self._typed

    @property
    def ready(self) -> bool:
        return bool(self._choices)

    def body(self) -> ComposeResult:
        if self._typed:
            yield Input(placeholder="type to narrow", compact=True)
        yield self._list

    def on_mount(self) -> None:
        self.offer(self._choices)

    def offer(self, choices: Sequence[Choice[T]]) -> None:
        """Choices may arrive after the dialog has opened, so that no key typed meanwhile is lost."""
        self._choices = choices
        if self._list.is_mounted and self.is_attached:
            self._narrow(self._text)

    def _narrow(self, typed: str) -> None:
        self._text = typed
        words = typed.casefold().split()
        self._list.shown = [choice for choice in self._choices if all(word in choice.text for word in words)]
        self._list.styles.height = max(min(len(self._list.shown), self.app.size.height - 9, 24), 1)
        self._list.show(len(self._list.shown))

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value)

    def on_input_submitted(self) -> None:
        self._list.action_choose()

    def on_rows_chosen(self) -> None:
        if self.is_active:
            self.dismiss(self._list.shown[self._list.cursor].value)

    def on_key(self, event: Key) -> None:
        if not self._typed and self.is_active:
            for digit, choice in zip(_DIGITS, self._choices, strict=False):
                if event.key == (choice.key or digit):
                    event.stop()
                    self.dismiss(choice.value)

    def action_move(self, by: int) -> None:
        self._list.action_move(by)
