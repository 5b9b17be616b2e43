"""A long text is a list of sections, each drawn only when it comes into view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from tui.drawing.spans import Line, Span, Spans, split, text_in


class Section(Protocol):
    def lines(self, unfolded: bool) -> Sequence[Line]:
        """At least one line."""

    def text(self) -> str:
        """All of it, for searching, copying and $PAGER."""


@dataclass(slots=True)
class Fixed:
    """A section that is drawn already."""

    drawn: Sequence[Line]
    source: str | None = None

    def lines(self, unfolded: bool) -> Sequence[Line]:
        return self.drawn or [Line()]

    def text(self) -> str:
        if self.source is not None:
            return self.source
        return "\n".join(text_in(line.spans) for line in self.drawn)


def folded(
    text: str, draw: Callable[[list[str]], list[Line]], unfolded: bool, lead: Spans = (), keep: int = 12
) -> list[Line]:
    """The text's lines as `draw` makes them. Unless unfolded, a long text shows only its two ends."""
    length = text.count("\n") + (not text.endswith("\n"))
    if unfolded or (length <= keep + 2 and len(text) <= keep * 200):
        return draw(split(text))
    ends = keep * 80
    head = split(text[:ends])[: keep * 2 // 3]
    tail = split(text[-ends:])[-(keep // 3) :]
    hidden = length - len(head) - len(tail)
    size = f"{hidden:,} more lines" if hidden > 1 else f"{len(text):,} characters in all"
    fold = Line([Span(f"⋯ {size}", "accent")], lead)
    return [*draw(head), fold, *draw(tail)]


def prose(text: str, ink: str, unfolded: bool, lead: Spans, keep: int = 12) -> list[Line]:
    """Text in one ink, folded. No lines at all for no text."""
    if not text:
        return []
    return folded(text, lambda texts: [Line((Span(t, ink),), lead) for t in texts], unfolded, lead, keep)
