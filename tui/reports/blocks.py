"""The parts of a report. They hold plain text: whatever draws them makes it safe."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Tone(Enum):
    PLAIN = auto()
    STRONG = auto()
    DIM = auto()
    GOOD = auto()
    BAD = auto()
    WARN = auto()
    ACCENT = auto()


class Words(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN
    bold: bool = False


class Bar(NamedTuple):
    """Stacked parts, each a size and the glyph that fills it, out of `whole`."""

    parts: Sequence[tuple[float, Words]]
    whole: float


class Range(NamedTuple):
    """A value inside its interval, on an axis. An axis that spans zero has it marked."""

    low: float
    value: float
    high: float
    axis: tuple[float, float]
    tone: Tone


class Heat(NamedTuple):
    text: str
    share: float


type Cell = str | Words | Bar | Range | Heat


class Column(NamedTuple):
    title: str
    align: str = ">"
    """< or >."""


class Plot(NamedTuple):
    """A column of bars or ranges, which takes the spare width. Its ends may be labelled."""

    left: str = ""
    right: str = ""


class Heading(NamedTuple):
    text: str
    note: str = ""


class Paragraph(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN


class Answer(NamedTuple):
    """The one sentence that a hurried reader needs."""

    text: str
    tone: Tone


class Table(NamedTuple):
    """A Heading among the rows names the rows below it."""

    columns: Sequence[Column | Plot]
    rows: Sequence[Sequence[Cell] | Heading]

    def only(self, columns: Sequence[int]) -> "Table":
        rows = [row if isinstance(row, Heading) else [row[n] for n in columns] for row in self.rows]
        return Table([self.columns[n] for n in columns], rows)


type Block = Heading | Paragraph | Answer | Table


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text if isinstance(cell, Words | Heat) else ""


def count(n: int, tone: Tone = Tone.PLAIN) -> Words:
    """A zero recedes, so that the other numbers stand out."""
    return Words(f"{n:,}", tone if n else Tone.DIM)


def some(names: Sequence[str], limit: int = 3) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
