"""Help for where you are: its keys, the glyphs and the tags. The command palette offers the same keys."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, zip_longest

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from rules.registry import RULES
from store.records import Outcome
from tui.drawing.cells import legend
from tui.drawing.sections import Fixed
from tui.drawing.spans import INDENT, Line, Span, clip, join, line, wrap
from tui.drawing.words import outcome_mark
from tui.keys import KEYS, key_names
from tui.screens.base import ReviewScreen, title_bar
from tui.widgets.dialogs import Choice
from tui.widgets.pager import Pager

_COLUMN = 64


type Command = Callable[[], object]


def _working_keys(screen: Screen[object]) -> Iterator[tuple[str, Binding]]:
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


def commands(screen: Screen[object]) -> Iterator[Choice[Command]]:
    nodes = {found.binding.action: found.node for found in screen.active_bindings.values()}
    for name, binding in _working_keys(screen):
        if name not in ("Moving", "Lists") and binding.action != "app.palette":
            run = partial(screen.app.run_action, binding.action, nodes[binding.action])
            yield Choice(run, [Span(binding.tooltip)], key_names(binding), also=name)


class HelpScreen(ReviewScreen):
    def __init__(self, about: Screen[object]) -> None:
        super().__init__()
        self._pager = Pager(marks=False)
        self._blocks = [*_keys(about), _looks(), _tags()]

    def body(self) -> ComposeResult:
        yield from (title_bar("Help", "keys, glyphs and tags · j and k scroll"), self._pager)

    def on_resize(self) -> None:
        self._pager.show([Fixed(_in_columns(self._blocks, self.size.width - 2))])


def _in_columns(blocks: list[list[Line]], width: int) -> list[Line]:
    count = max(width // _COLUMN, 1)
    drawn = [[[], *(row for line in block for row in wrap(line, width // count - 1))] for block in blocks]
    columns: list[list[list[Span]]] = [[] for _ in range(count)]
    total, done = sum(map(len, drawn)), 0
    for block in drawn:
        columns[(done + len(block) // 2) * count // total] += block
        done += len(block)
    rows = zip_longest(*columns, fillvalue=[Span("")])
    return [Line([span for part in row for span in clip(part, width // count)]) for row in rows]


def _keys(screen: Screen[object]) -> Iterator[list[Line]]:
    for name, found in groupby(_working_keys(screen), key=lambda pair: pair[0]):
        keys = [
            Line([Span(f"{key_names(binding):<11} ", "bold accent"), Span(binding.tooltip)], INDENT, hang=12)
            for _, binding in found
        ]
        yield [line(name, "bold"), *keys]


def _looks() -> list[Line]:
    outcomes = [[outcome_mark(name), Span(f" {name}", "muted")] for name in (*Outcome, "running", "doubted")]
    return [
        line("Glyphs", "bold"),
        Line(join(outcomes, "  "), INDENT),
        *(Line(join(legend()[n : n + 4], "   "), INDENT) for n in range(0, len(legend()), 4)),
        Line([Span("» "), Span("the run is longer than its row", "muted")], INDENT),
        Line([Span("✓ ", "tag"), Span("after a tag: a person confirmed or added it", "muted")], INDENT),
    ]


def _tags() -> list[Line]:
    shown = [line("Tags", "bold")]
    for tag, about in RULES.items():
        shown.append(
            Line([Span(f"{about.short:<7}{about.title}", "bold tag"), Span(f"  {tag}", "muted")], INDENT)
        )
        shown.append(line(about.question, "", (Span(" " * 9),)))
    return shown
