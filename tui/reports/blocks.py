"""The document model: a page is a list of blocks. They hold plain text, which each renderer makes safe."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from store.text import visible

_SHORT_LINES, _SHORT_WIDTH = 7, 200


class Tone(Enum):
    """Each value is the reviewer's ink for it."""

    PLAIN = ""
    STRONG = "bold"
    DIM = "muted"
    GOOD = "good"
    BAD = "bad"
    WARN = "warn"
    ACCENT = "accent"
    DISCOVER = "discover"
    READ = "read"
    WRITE = "write"
    EXECUTE = "execute"


class TrialLink(NamedTuple):
    trial_id: int
    step: int | None = None


class GroupLink(NamedTuple):
    """The trials that share a tag, an owner, a task or the like."""

    by: str
    name: str


# A link leads to the card that has it as its anchor. With no such card, or in a terminal, it is plain text.
type Link = TrialLink | GroupLink


class Words(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN
    bold: bool = False
    link: Link | None = None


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
    clip: bool = False
    """A terminal cuts what does not fit, so that the row keeps to one line."""

    @classmethod
    def named(cls, *titles: str) -> "list[Column]":
        """A column of names, then a column of figures for each title."""
        return [cls("", "<"), *map(cls, titles)]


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

    def titled(self, title: str, note: str = "") -> "list[Block]":
        """Under a heading. With no rows, neither is shown."""
        return [Heading(title, note), self] if self.rows else []

    def only(self, columns: Sequence[int]) -> "Table":
        rows = [row if isinstance(row, Heading) else [row[n] for n in columns] for row in self.rows]
        return Table([self.columns[n] for n in columns], rows)


class Fact(NamedTuple):
    """One line that is never wrapped, so that grep finds it whole."""

    text: str
    label: str | None = None


class Code(NamedTuple):
    """Text that keeps its lines. If it is long it is folded, unless `whole`."""

    text: str
    label: str | None = None
    """With a label, even an empty one, a terminal sets the text behind a bar."""
    language: str = ""
    """Its name, or a file's extension."""
    whole: bool = False

    def lines(self, *, full: bool) -> list[str]:
        text = visible(self.text)
        if self.label is None:
            lines = text.removesuffix("\n").split("\n") if text else []
        else:
            lines = text.strip("\n").rstrip().split("\n") if self.text.strip() else []
        if full or self.whole:
            return lines
        if len(lines) > _SHORT_LINES:
            half = _SHORT_LINES // 2
            lines[half:-half] = [f"… {len(lines) - 2 * half:,} more lines …"]
        return [line if len(line) <= _SHORT_WIDTH else line[: _SHORT_WIDTH - 1] + "…" for line in lines]


class Fold(NamedTuple):
    """Blocks that are shown on request. Until then, a terminal shows `instead`."""

    title: str
    blocks: "Sequence[Block]"
    instead: "Sequence[Block]" = ()


class Card(NamedTuple):
    """One thing, such as a step or a finding: a title with blocks close below it."""

    title: Words
    blocks: "Sequence[Block]"
    anchor: Link | None = None


type Block = Heading | Paragraph | Answer | Table | Fact | Code | Fold | Card


def text_of(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text if isinstance(cell, Words | Heat) else ""


def count(n: int, tone: Tone = Tone.PLAIN) -> Words:
    """A zero recedes, so that the other numbers stand out."""
    return Words(f"{n:,}", tone if n else Tone.DIM)


def some(names: Sequence[str], limit: int = 3) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
