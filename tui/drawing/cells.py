"""The step strip: one cell a step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

from store.records import CELLS, Kind
from tui.drawing.spans import Span, join
from tui.drawing.words import spoken
from tui.reports.palette import GLYPHS
from tui.theme import CLASSES

TAGGED = "bold white on tagged"
FOUND = "bold base on match"
CURSOR = "bold base on pointer"
_ACTIONS_ONLY = {ord(character): None for character, cell in CELLS.items() if cell.kind not in CLASSES}


def glyph(kind: str) -> Span:
    """The glyph of a step's kind, or of a call's action."""
    return Span(GLYPHS[Kind(kind)], kind)


@dataclass(frozen=True, slots=True)
class Scale:
    """How a run lies on `width` columns. Steps are counted from 0, whatever their numbers."""

    steps: int
    width: int
    size: int = 1
    """Columns a cell. From two on, a cell has room to say that its step failed or made several calls."""
    first: int | None = None
    """The first step shown at full size. None fits a long run to the width."""

    @classmethod
    def fitted(cls, steps: int, width: int) -> "Scale":
        return cls(steps, width, size=2 if steps * 2 <= width else 1)

    def slots(self) -> list[range]:
        """The steps that each cell stands for."""
        room = max(self.width // self.size, 1)
        if self.first is None and self.steps > room:
            return [range(n * self.steps // room, (n + 1) * self.steps // room) for n in range(room)]
        first = self.first or 0
        return [range(n, n + 1) for n in range(first, min(self.steps, first + room))]

    def step_at(self, x: int) -> int | None:
        slots = self.slots()
        return slots[x // self.size][0] if 0 <= x // self.size < len(slots) else None


def strip(
    cells: str,
    scale: Scale,
    *,
    cursor: int | None = None,
    tagged: Collection[int] = (),
    found: Collection[int] = (),
    dimmed: int = 0,
) -> list[Span]:
    """A trial's cells in exactly `scale.width` columns. The first `dimmed` steps are drawn faint."""
    inks = dict.fromkeys(tagged, TAGGED) | dict.fromkeys(found, FOUND)
    spans = []
    for slot in scale.slots():
        step = slot[0]
        if cursor is not None and cursor in slot:
            step = cursor
        elif len(slot) > 1:
            step = _telling(cells, slot, inks)
        text, ink = _cell(cells[step], scale.size)
        ink = CURSOR if step == cursor else inks.get(step, "faint on panel" if step < dimmed else ink)
        spans.append(Span(text, ink))
    return [*spans, Span(" " * (scale.width - len(spans) * scale.size))]


def under_strip(title: str, marks: Sequence[Span], scale: Scale) -> list[Span]:
    """A titled row with a mark below each cell, up to where its figure starts."""
    cells = [Span(mark.text * scale.size, mark.ink) for mark in marks]
    return [Span(f" {title:6}", "muted"), *cells, Span(" " * (scale.width - len(marks) * scale.size + 2))]


def _telling(cells: str, slot: range, inks: dict[int, str]) -> int:
    """The step that stands for several: a marked one, the run's last, or one of the commonest action."""
    if inks and (marks := inks.keys() & slot):
        return min(marks)
    if slot.stop == len(cells):
        return slot[-1]
    part = cells[slot.start : slot.stop]
    part = part.translate(_ACTIONS_ONLY) or part
    return cells.index(max(sorted(set(part)), key=part.count), slot.start)


@cache
def _cell(character: str, size: int) -> tuple[str, str]:
    kind, failed, several = CELLS[character]
    ink = f"bold base on {kind}_failed" if failed else f"{kind} on {kind}_tint"
    if size == 1:
        return "×" if failed else GLYPHS[kind], ink
    return (GLYPHS[kind] + ("×" if failed else "+" if several else " ")).rjust(size), ink


def legend() -> list[list[Span]]:
    """What each look means, the most needed first."""
    kinds = [
        [Span(text, f"{kind} on {kind}_tint"), Span(f" {spoken(kind)}", "muted")]
        for kind, text in GLYPHS.items()
    ]
    failed = [Span("×", "bold base on execute_failed"), Span(" failed", "muted")]
    tagged = [Span(" ", TAGGED), Span(" tagged", "muted")]
    several = [Span("+", "other on other_tint"), Span(" several calls", "muted")]
    return [*kinds[:4], kinds[-1], failed, tagged, *reversed(kinds[4:-1]), several]


def legend_row(width: int) -> list[Span]:
    entries = legend()
    while entries and sum(len(span.text) + 1 for entry in entries for span in entry) > width + 2:
        entries.pop()
    return join(entries, "  ")
