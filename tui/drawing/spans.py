"""Styled text, and the one door by which it reaches the screen.

`draw` and `wrap` make every span visible and never parse it, so a span may hold a stranger's text as it is.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.segment import Segment
from textual.strip import Strip

from store.text import visible
from tui.theme import Palette

# A longer line is cut into several, so that wrapping costs what the screen holds.
_LONGEST = 4000


class Span(NamedTuple):
    text: str
    ink: str = ""
    click: Callable[[], object] | None = None


type Spans = Sequence[Span]

INDENT = (Span("  "),)


class Line(NamedTuple):
    """One line of a long text. It wraps."""

    spans: Spans = ()
    lead: Spans = ()
    """Drawn before each of the rows that the line wraps into."""
    ground: str = ""
    hang: int = 0
    """How far the rows after the first are indented."""


def line(text: str = "", ink: str = "", lead: Spans = ()) -> Line:
    return Line([Span(text, ink)], lead)


def split(text: str) -> list[str]:
    """The text's lines, made visible."""
    whole = visible(text).removesuffix("\n").expandtabs(4).split("\n")
    return [part[n : n + _LONGEST] for part in whole for n in range(0, len(part) or 1, _LONGEST)]


def lines(text: str, ink: str = "", lead: Spans = ()) -> list[Line]:
    return [Line((Span(part, ink),), lead) for part in split(text)]


def safe(text: str) -> str:
    return text if text.isprintable() else visible(text).replace("\n", " ").replace("\t", " ")


def text_in(spans: Spans) -> str:
    return "".join(span.text for span in spans)


def width_of(spans: Spans) -> int:
    return sum(cell_len(safe(span.text)) for span in spans)


def fit(text: str, width: int) -> str:
    """The text in exactly `width` cells."""
    shown = safe(text[: width * 8])
    if width > 0 and cell_len(shown) > width:
        return set_cell_size(shown, width - 1) + "…"
    return set_cell_size(shown, max(width, 0))


def fit_name(name: str, width: int) -> str:
    """Like `fit`, but cut in the middle: names of one family differ at their ends."""
    if cell_len(safe(name[: width * 8])) <= width:
        return fit(name, width)
    end = set_cell_size(safe(name[-width * 8 :])[::-1], width // 3)[::-1]
    return fit(name, width - width // 3) + end


def clip(spans: Spans, width: int) -> list[Span]:
    """The spans in exactly `width` cells."""
    kept: list[Span] = []
    for n, span in enumerate(spans):
        size = cell_len(safe(span.text[: width * 8 + 8]))
        if size > width or (size == width and any(later.text for later in spans[n + 1 :])):
            return [*kept, span._replace(text=fit(span.text[: width * 8] + " ", width))]
        kept.append(span._replace(text=span.text[: width * 8 + 8]))
        width -= size
    return [*kept, Span(" " * width)]


def join(parts: Iterable[Spans], between: str = " · ") -> list[Span]:
    joined = [span for part in parts if part for span in (Span(between, "faint"), *part)]
    return joined[1:]


def join_within(parts: Sequence[Spans], width: int, between: str = " · ") -> list[Span]:
    """As many parts as fit whole, and at least one; then how many are left out."""
    joined = join(parts, between)
    for kept in range(len(parts) - 1, 0, -1):
        if width_of(joined) <= width:
            break
        joined = [*join(parts[:kept], between), Span(f" +{len(parts) - kept}", "muted")]
    return joined


def spread(left: Spans, right: Spans, width: int) -> list[Span]:
    """One row with both ends filled. The left gives way."""
    return [*clip(left, max(width - width_of(right), 0)), *right]


def span_at(spans: Spans, x: int) -> Span | None:
    for span in spans:
        x -= width_of([span])
        if x < 0:
            return span
    return None


def draw(spans: Spans, width: int, palette: Palette, ground: str = "", edge: Span | None = None) -> Strip:
    """One row. `edge` takes its last cell."""
    style, room = palette.style, max(width - bool(edge), 0)
    segments = [Segment(safe(span.text), style(span.ink, ground)) for span in spans if span.text]
    row = Segment.adjust_line_length(segments, room, style("", ground))
    last = [Segment(edge.text, style(edge.ink))] if edge else []
    return Strip(Segment.simplify([*row, *last]), room + len(last))


def wrap(source: Line, width: int) -> list[list[Span]]:
    """The rows that a line takes, broken between words where it can be."""
    spans = [span._replace(text=safe(span.text)) for span in source.spans]
    room = max(width - width_of(source.lead), 4)
    hang = min(source.hang, room // 2)
    rest, cuts = text_in(spans), [0]
    while cell_len(ahead := rest[: room * 4]) > (size := room - hang * (len(cuts) > 1)):
        head = chop_cells(ahead, size)[0]
        space = head.rfind(" ") + 1
        taken = space if space > len(head) // 2 else max(len(head), 1)
        cuts.append(cuts[-1] + taken)
        rest = rest[taken:]
    ends = [*cuts[1:], cuts[-1] + len(rest)]
    return [
        [*source.lead, Span(" " * hang if start else ""), *_between(spans, start, end)]
        for start, end in zip(cuts, ends, strict=True)
    ]


def pattern_of(search: str) -> re.Pattern[str] | None:
    return re.compile(re.escape(search), re.IGNORECASE) if search else None


def marked(spans: Spans, pattern: re.Pattern[str]) -> Spans:
    """The spans, with each match of a search lit."""
    text = text_in(spans)
    lit: list[Span] = []
    done = 0
    for match in pattern.finditer(text):
        lit += [*_between(spans, done, match.start()), Span(match[0], "bold base on match")]
        done = match.end()
    return [*lit, *_between(spans, done, len(text))] if lit else spans


def _between(spans: Spans, start: int, end: int) -> Iterator[Span]:
    at = 0
    for span in spans:
        if at >= end:
            return
        if at + len(span.text) > start:
            yield Span(span.text[max(start - at, 0) : end - at], span.ink, span.click)
        at += len(span.text)
