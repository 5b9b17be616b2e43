"""Bars and intervals, one line high. Their glyphs tell the parts apart without colour."""

from itertools import groupby

from tui.reports.blocks import Bar, Range, Tone, Words


def draw_bar(bar: Bar, width: int) -> list[Words]:
    """Every part above zero gets at least one cell."""
    parts = [(size, fill) for size, fill in bar.parts if size]
    if not parts:
        return [Words(" " * width)]
    cells = [max(1, round(size / bar.whole * width)) for size, _ in parts]
    filled = max(len(parts), round(sum(size for size, _ in parts) / bar.whole * width))
    while sum(cells) != filled:
        cells[cells.index(max(cells))] += 1 if sum(cells) < filled else -1
    drawn = [Words(fill.text * n, fill.tone) for n, (_, fill) in zip(cells, parts, strict=True)]
    return [*drawn, Words(" " * (width - filled))]


def draw_range(plot: Range, width: int) -> list[Words]:
    start, end = plot.axis
    last = width - 1 - (start < 0 and width % 2 == 0)

    def place(value: float) -> int:
        at = round((value - start) / (end - start) * last)
        # Only zero itself may touch the zero line: whether an interval reaches it is the whole point.
        if start < 0 and value and at == last // 2:
            at += 1 if value > 0 else -1
        return min(max(at, 0), last)

    cells = [Words(" " if start < 0 else "·", Tone.DIM)] * width
    low, high = place(plot.low), place(plot.high)
    cells[low : high + 1] = [Words("━", plot.tone)] * (high + 1 - low)
    if start < 0:
        zero = place(0)
        cells[zero] = Words("┿", plot.tone) if low <= zero <= high else Words("│", Tone.DIM)
    cells[place(plot.value)] = Words("●", plot.tone)
    return [Words("".join(c.text for c in run), tone) for tone, run in groupby(cells, lambda c: c.tone)]
