"""Blocks as lines of a given width. No name or number is cut: what does not fit goes on the next line."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from sys import maxsize

from rich.cells import cell_len, chop_cells, set_cell_size

from store.text import one_line, visible_name
from tui.reports.blocks import (
    Answer,
    Bar,
    Block,
    Card,
    Cell,
    Code,
    Column,
    Fact,
    Fold,
    Heading,
    Heat,
    Paragraph,
    Plot,
    Range,
    Table,
    Tone,
    Words,
    text_of,
)
from tui.reports.plots import draw_bar, draw_range

type Row = list[Words | Heat]

_GAP = 2
_LONGEST_TEXT = 1000
_WIDEST_PROSE = 110
_NARROWEST_TEXT = 12
_NARROWEST_PLOT, _WIDEST_PLOT = 9, 41


def draw(blocks: Sequence[Block], width: int, *, full: bool = False) -> list[Row]:
    """`full` opens every fold. Cards, facts and code may overrun the width."""
    rows: list[Row] = []
    previous = None
    for block in blocks:
        spaced = isinstance(block, Answer | Table) and not isinstance(previous, Heading)
        if previous and (spaced or isinstance(block, Heading | Card)):
            rows.append([])
        rows.extend(_block(block, max(width, 20), full))
        previous = block
    return rows


def table_rows(table: Table, width: int, *, one_line_each: bool = False) -> list[list[Row]]:
    """The lines of the titles, and then those of each row. With `one_line_each`, a row may overrun."""
    widths = _widths(table, width)
    if one_line_each:
        width = 3 * _LONGEST_TEXT
        widths[:1] = _widths(table, width)[:1]
    titles = [
        Words(column.title, Tone.DIM) if isinstance(column, Column) else _axis(column, room)
        for column, room in zip(table.columns, widths, strict=True)
    ]
    return [
        list(_row(titles, table, widths, width)) if any(title.text for title in titles) else [],
        *(
            _heading(row, width, Tone.STRONG)
            if isinstance(row, Heading)
            else list(_row(row, table, widths, width))
            for row in table.rows
        ),
    ]


def _block(block: Block, width: int, full: bool) -> list[Row]:
    match block:
        case Heading():
            return _heading(block, width, Tone.ACCENT)
        case Answer(text, tone) | Paragraph(text, tone):
            lines = _wrap(text, min(width, _WIDEST_PROSE))
            return [[Words(line, tone, bold=isinstance(block, Answer))] for line in lines]
        case Table(columns) if len(columns) > 2 and _span(_widths(block, width)) > width:
            middle = (len(columns) + 1) // 2
            return draw([block.only(range(middle)), block.only([0, *range(middle, len(columns))])], width)
        case Table():
            return [line for row in table_rows(block, width) for line in row]
        case Card(title, blocks):
            named: Row = [Words(visible_name(title.text), title.tone, title.bold)]
            return [named] * bool(title.text) + draw(blocks, width, full=full)
        case Fold(_, blocks, instead):
            return draw(blocks if full else instead, width, full=full)
        case Fact(text, None):
            return [[Words(_safe(text, maxsize if full else _LONGEST_TEXT))]]
        case Fact(text, label):
            rest = Code(text, "") if full and (len(text) > _LONGEST_TEXT or "\n" in text) else Code("")
            return [
                [Words(f"  {one_line(label or ''):<11}{one_line(text, _LONGEST_TEXT)}")],
                *_code(rest, full),
            ]
        case Code():
            return _code(block, full)


def _code(code: Code, full: bool) -> list[Row]:
    """Behind a bar, no text can pass for one of our own lines."""
    lines = code.lines(full=full)
    if code.label is not None:
        lines = [f"{'' if n else one_line(code.label):>9} │ {line}".rstrip() for n, line in enumerate(lines)]
    return [[Words(line)] for line in lines]


def _safe(text: str, longest: int = _LONGEST_TEXT) -> str:
    return "  " * text.startswith("  ") + one_line(text, longest)


def _wrap(text: str, width: int) -> list[str]:
    text = _safe(text)
    if cell_len(text) <= width:
        return [text]
    indent = "  " * text.startswith("  ")
    room = width - len(indent)
    lines: list[str] = []
    for word in text.split():
        if lines and cell_len(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.extend(chop_cells(word, room))
    return [indent + line for line in lines]


def _heading(heading: Heading, width: int, tone: Tone) -> list[Row]:
    *above, last = _wrap(heading.text, width)
    rows: list[Row] = [[Words(line, tone, bold=True)] for line in (*above, last)]
    note = _safe(heading.note)
    if note and cell_len(last + note) + _GAP <= width:
        rows[-1].append(Words(" " * _GAP + note, Tone.DIM))
    elif note:
        rows += [[Words(line, Tone.DIM)] for line in _wrap(note, width)]
    return rows


def _size(cell: Cell) -> int:
    return cell_len(_safe(text_of(cell))) + 2 * isinstance(cell, Heat)


def _widths(table: Table, width: int) -> list[int]:
    """A plot with no room gets 0. Text narrows, as far as is readable, to leave the numbers whole."""
    rows = [row for row in table.rows if not isinstance(row, Heading)]
    widths = [
        max(1, _size(column.title), *(_size(row[n]) for row in rows)) if isinstance(column, Column) else 0
        for n, column in enumerate(table.columns)
    ]
    texts = [
        n for n, column in enumerate(table.columns) if isinstance(column, Column) and column.align == "<"
    ]
    while texts and _span(widths) > width:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    plots = [n for n, column in enumerate(table.columns) if isinstance(column, Plot)]
    spare = width - _span(widths)
    while plots and spare // len(plots) - _GAP < _NARROWEST_PLOT:
        plots.pop(0)
    for n in plots:
        widths[n] = min(spare // len(plots) - _GAP, _WIDEST_PLOT)
    return widths


def _span(widths: Sequence[int]) -> int:
    return sum(width + _GAP for width in widths if width) - _GAP


def _axis(plot: Plot, room: int) -> Words:
    return Words(plot.left + plot.right.rjust(room - len(plot.left)) if plot.right else plot.left, Tone.DIM)


def _row(row: Sequence[Cell], table: Table, widths: list[int], width: int) -> Iterator[Row]:
    row = [_clipped(*each) for each in zip(row, table.columns, widths, strict=True)]
    if _size(first := row[0]) > widths[0]:
        for text in _wrap(text_of(first), width):
            yield [Words(text, _tone(first))]
        row = ["", *row[1:]]
    shown = [each for each in zip(row, table.columns, widths, strict=True) if each[2]]
    for parts in zip_longest(*(_cell(*each) for each in shown)):
        line: Row = []
        for part, (_, _, room) in zip(parts, shown, strict=True):
            line += [Words(" " * _GAP), *(part or [Words(" " * room)])]
        while line and not line[-1].text.strip():
            line.pop()
        if line and isinstance(last := line[-1], Words):
            line[-1] = last._replace(text=last.text.rstrip())
        yield line[1:]


def _clipped(cell: Cell, column: Column | Plot, room: int) -> Cell:
    if isinstance(column, Column) and column.clip and _size(cell) > room:
        return Words(set_cell_size(_safe(text_of(cell)), room - 1) + "…", _tone(cell))
    return cell


def _tone(cell: Cell) -> Tone:
    return cell.tone if isinstance(cell, Words) else Tone.PLAIN


def _cell(cell: Cell, column: Column | Plot, room: int) -> list[Row]:
    if isinstance(cell, Bar | Range):
        return [[*(draw_bar(cell, room) if isinstance(cell, Bar) else draw_range(cell, room))]]
    if isinstance(cell, Heat):
        return [[Heat(f"{_safe(cell.text)} ".rjust(room), cell.share)]]
    if isinstance(column, Plot):
        return [[Words(text_of(cell)[:room].ljust(room), _tone(cell))]]
    padded = ((text, " " * (room - cell_len(text))) for text in _wrap(text_of(cell), room))
    return [[Words(pad + text if column.align == ">" else text + pad, _tone(cell))] for text, pad in padded]
