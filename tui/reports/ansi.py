"""A page as text, in the terminal's own colours."""

from collections.abc import Sequence

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tui.reports.blocks import Answer, Block, Heat, Tone, Words
from tui.reports.terminal import draw

_STYLES = {
    Tone.PLAIN: Style(),
    Tone.STRONG: Style(bold=True),
    Tone.DIM: Style(dim=True),
    Tone.GOOD: Style(color="green"),
    Tone.BAD: Style(color="red"),
    Tone.WARN: Style(color="yellow"),
    Tone.ACCENT: Style(color="cyan"),
    Tone.DISCOVER: Style(color="blue"),
    Tone.READ: Style(color="green"),
    Tone.WRITE: Style(color="red"),
    Tone.EXECUTE: Style(color="dark_orange"),
}
# One hue that only grows lighter can be read with any kind of colour vision.
_COLD, _HOT = ColorTriplet(26, 38, 44), ColorTriplet(95, 215, 215)


def ansi(blocks: Sequence[Block], out: Console, *, full: bool = False, recap: bool = False) -> str:
    """`recap` repeats each answer and its figures at the end, if the top would scroll out of sight."""
    rows = draw(blocks, out.width, full=full)
    answers = [part for n, b in enumerate(blocks) if isinstance(b, Answer) for part in blocks[n : n + 2]]
    if recap and answers and out.is_terminal and len(rows) >= out.height:
        rows += [[], *draw(answers, out.width)]
    lines = ([Segment(run.text, _style(run)) for run in row] for row in rows)
    with out.capture() as captured:
        out.print(Segments(segment for line in lines for segment in (*line, Segment.line())), crop=False)
    return captured.get()


def _style(run: Words | Heat) -> Style:
    if isinstance(run, Heat):
        ground = Color.from_triplet(blend_rgb(_COLD, _HOT, run.share))
        return Style(color="#000000" if run.share > 0.5 else "#ffffff", bgcolor=ground)
    return _STYLES[run.tone] + _STYLES[Tone.STRONG if run.bold else Tone.PLAIN]
