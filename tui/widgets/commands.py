"""The keys that work on a screen now, for its help and for the command palette."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.binding import Binding
from textual.screen import Screen

from tui.drawing.spans import Span
from tui.keys import KEYS, key_names
from tui.widgets.dialogs import Choice

type Command = Callable[[], object]


def working_keys(screen: Screen[object]) -> Iterator[tuple[str, Binding]]:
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
    for name, binding in working_keys(screen):
        if name not in ("Moving", "Lists") and binding.action != "app.palette":
            run = partial(screen.app.run_action, binding.action, nodes[binding.action])
            yield Choice(run, [Span(binding.tooltip)], key_names(binding), also=name)
