"""The bottom row: the keys that work now, or a passing message."""

from functools import partial

from textual.binding import Binding
from textual.timer import Timer

from tui.drawing.spans import Span, Spans, spread, width_of
from tui.keys import FOOTER_FIRST, KEYS
from tui.widgets.base import Panel

_SHOWN_S = 4
_ORDER = [binding.tooltip for table in KEYS.values() for binding in table if isinstance(binding, Binding)]


def _rank(binding: Binding) -> int:
    if binding.description in FOOTER_FIRST:
        return FOOTER_FIRST.index(binding.description) - len(FOOTER_FIRST)
    return _ORDER.index(binding.tooltip) if binding.tooltip in _ORDER else len(_ORDER)


class Footer(Panel):
    DEFAULT_CSS = "Footer { height: 1; }"

    def __init__(self) -> None:
        super().__init__(self._row, ground="panel")
        self._message = ""
        self._timer: Timer | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def say(self, message: str) -> None:
        if self._timer:
            self._timer.stop()
        self._message = message
        self._timer = self.set_timer(_SHOWN_S, partial(self.say, "")) if message else None
        self.redraw()

    def _hint(self, key: str, shown: str, word: str) -> list[Span]:
        press = partial(self.app.simulate_key, key)
        return [Span(f" {shown}", "bold accent", press), Span(f" {word} ", "muted", press)]

    def _row(self, width: int) -> list[Spans]:
        active = self.screen.active_bindings
        help = self._hint("f1", "?" if "question_mark" in active else "f1", "help")
        if self._message:
            return [spread([Span(f" {self._message}", "bold")], help, width)]
        hints: dict[str, list[Span]] = {}
        for key, (_, binding, enabled, _) in sorted(active.items(), key=lambda item: _rank(item[1].binding)):
            if binding.show and enabled and binding.action not in hints:
                hints[binding.action] = self._hint(
                    key, self.app.get_key_display(binding), binding.description
                )
        if width >= 120:
            help = [*self._hint("ctrl+p", "^p", "commands"), *help]
        row: list[Span] = []
        for hint in hints.values():
            if width_of([*row, *hint, *help]) <= width:
                row += hint
        return [spread(row, help, width)]
