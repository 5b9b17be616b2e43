"""Help for where you are, and the command palette. Both are read off the table of keys."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from rules.tags.about import ABOUT
from store.records import Outcome
from tui.drawing.cells import legend
from tui.drawing.sections import Fixed
from tui.drawing.spans import Line, Span, join, line
from tui.drawing.words import outcome_mark
from tui.keys import KEYS, key_names
from tui.screen import ReviewScreen
from tui.widgets.inked import Panel
from tui.widgets.pager import Pager

_INDENT = (Span("  "),)


def _working(screen: Screen[object]) -> Iterator[tuple[str, Binding]]:
    """The keys that work on a screen now, each with the name of its table."""
    active = {
        (found.binding.action, found.binding.tooltip)
        for found in screen.active_bindings.values()
        if found.enabled
    }
    for name, table in KEYS.items():
        for binding in table:
            if isinstance(binding, Binding) and (binding.action, binding.tooltip) in active:
                active.remove((binding.action, binding.tooltip))
                yield name, binding


def commands(screen: Screen[object]) -> Iterator[SystemCommand]:
    nodes = {found.binding.action: found.node for found in screen.active_bindings.values()}
    for name, binding in _working(screen):
        if name != "Moving" and binding.action != "app.command_palette":
            run = partial(screen.app.run_action, binding.action, nodes[binding.action])
            yield SystemCommand(f"{binding.tooltip}  ({key_names(binding)})", "", run)


class HelpScreen(ReviewScreen):
    def __init__(self, about: Screen[object]) -> None:
        super().__init__()
        self._pager = Pager(marks=False)
        self._pager.show([Fixed([*_keys(about), *_looks(), *_tags()])])

    def body(self) -> ComposeResult:
        title = [
            Span(" Help ", "bold base on accent"),
            Span("  the keys that work there, the glyphs and the tags", "muted"),
        ]
        yield Panel(lambda _: [title], ground="panel")
        yield self._pager

    def selected_text(self) -> str:
        return self._pager.text()


def _keys(screen: Screen[object]) -> Iterator[Line]:
    table = None
    for name, binding in _working(screen):
        if name != table:
            yield from (Line(), line(table := name, "bold"))
        yield Line(
            [Span(f"{key_names(binding):<14} ", "bold accent"), Span(binding.tooltip)], _INDENT, hang=15
        )


def _looks() -> list[Line]:
    outcomes = [[outcome_mark(name), Span(f" {name}", "muted")] for name in (*Outcome, "running")]
    marks = "» the run is longer than its row, ✓ after a tag: a person stands behind it"
    return [
        Line(),
        line("Glyphs", "bold"),
        Line(join(outcomes, "   "), _INDENT),
        *(Line(join(legend()[n : n + 4], "   "), _INDENT) for n in range(0, len(legend()), 4)),
        line(marks, "muted", _INDENT),
    ]


def _tags() -> Iterator[Line]:
    yield from (Line(), line("Tags", "bold"))
    for tag, about in ABOUT.items():
        yield Line([Span(f"{about.short:<7}{about.title}", "bold tag"), Span(f"  {tag}", "muted")], _INDENT)
        yield line(about.question, "", (Span(" " * 9),))
