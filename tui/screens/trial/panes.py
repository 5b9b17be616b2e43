"""The five panes. A narrow screen shows one; a wide one has the run on the left, the rest beside it."""

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus
from textual.message import Message
from textual.widget import Widget

from tui.drawing.spans import Span, Spans, join
from tui.screens.base import WIDE
from tui.screens.trial.workspace import Workspace
from tui.widgets.base import Panel, ruled
from tui.widgets.pager import Pager

NAMES = ("transcript", "terminal", "workspace", "verifier", "findings")
_SIDES = (NAMES[:2], NAMES[2:])
_FIRST = ("transcript", "verifier")


class Panes(Horizontal):
    DEFAULT_CSS = "Panes > Vertical { width: 1fr; }"

    class Changed(Message):
        """Other panes are in view."""

    def __init__(self) -> None:
        super().__init__()
        self.transcript, self.terminal = Pager(), Pager()
        self.workspace, self.verifier, self.findings = Workspace(), Pager(as_list=True), Pager(as_list=True)
        panes = (self.transcript, self.terminal, self.workspace, self.verifier, self.findings)
        self._panes: dict[str, Widget] = dict(zip(NAMES, panes, strict=True))
        self.active = "transcript"
        self._on_top = list(_FIRST)
        self._tabs = [Panel(partial(self._draw_tabs, side)) for side in range(2)]
        self._sides = [
            Vertical(tabs, *(self._panes[name] for name in names))
            for tabs, names in zip(self._tabs, _SIDES, strict=True)
        ]

    def compose(self) -> ComposeResult:
        self._arrange()
        yield from self._sides

    @property
    def wide(self) -> bool:
        return self.app.size.width >= WIDE

    @property
    def pager(self) -> Pager:
        """The active pane's text."""
        pane = self._panes[self.active]
        return pane if isinstance(pane, Pager) else self.workspace.pager

    def shows(self, name: str) -> bool:
        return name in self._on_top if self.wide else name == self.active

    def activate(self, name: str, *, focus: bool = True) -> None:
        self.active = self._on_top[name in _SIDES[1]] = name
        self._arrange()
        if focus:
            self.screen.set_focus(
                self.workspace.files if name == "workspace" else self._panes[name], scroll_visible=False
            )
        self.post_message(self.Changed())

    def reset(self) -> None:
        self._on_top = list(_FIRST)
        self.activate(_FIRST[0])

    def _arrange(self) -> None:
        for side, tabs, names in zip(self._sides, self._tabs, _SIDES, strict=True):
            side.display = any(map(self.shows, names))
            tabs.redraw()
        for name, pane in self._panes.items():
            pane.display = self.shows(name)

    def on_resize(self) -> None:
        self._arrange()
        self.post_message(self.Changed())

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        for name, pane in self._panes.items():
            if name != self.active and self.shows(name) and pane.has_focus_within | pane.has_focus:
                self.activate(name, focus=False)

    def _draw_tabs(self, side: int, width: int) -> list[Spans]:
        def tab(name: str) -> Spans:
            ink = (
                "bold base on accent"
                if name == self.active
                else "bold on cursor"
                if self.shows(name)
                else "muted"
            )
            return [Span(f" {NAMES.index(name) + 1} {name} ", ink, partial(self.activate, name))]

        return [ruled(join(map(tab, _SIDES[side] if self.wide else NAMES), " "), width)]
