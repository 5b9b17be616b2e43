"""A page as Markdown for a pull request. A stranger's names stay text: no link, image, mention or tag."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from rules.analysis.formats import counted
from store.text import one_line
from tui.reports.blocks import (
    Answer,
    Block,
    Card,
    Cell,
    Code,
    Column,
    Fact,
    Fold,
    Heading,
    Link,
    Paragraph,
    Table,
    Tone,
    Words,
    text_of,
)
from tui.reports.html import anchor

_LONGEST_TEXT = 1000
# Escapes do not stop mentions, issue links, emoji codes or bare addresses; a code span stops them all.
_ACTIVE = re.compile(r"[\\`*_\[\]~|&$@#>]|<(?!0\.001$)(?=.)|!\[|:.|www\.|gh-\d", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"[-+>=]|\d+[.)]( |$)")
# GitHub draws a block in these languages, where a stranger could put links.
_DRAWN = ("mermaid", "math", "geojson", "topojson", "stl")


def markdown(blocks: Sequence[Block]) -> str:
    return _blocks(blocks, set(_anchors(blocks)))


def _anchors(blocks: Sequence[Block]) -> Iterator[Link]:
    for block in blocks:
        if isinstance(block, Card) and block.anchor:
            yield block.anchor
        if isinstance(block, Card | Fold):
            yield from _anchors(block.blocks)


def _blocks(blocks: Sequence[Block], anchors: set[Link]) -> str:
    return "\n\n".join(filter(None, (_block(block, anchors) for block in blocks)))


def _block(block: Block, anchors: set[Link]) -> str:
    match block:
        case Heading(text, note):
            return f"### {_text(text)}" + (f"\n\n{_line(note)}" if note else "")
        case Answer(text, _):
            return f"**{_text(text)}**"
        case Paragraph(text, tone):
            return ("> " if tone is Tone.WARN else "") + _line(text)
        case Table():
            return _table(block, anchors)
        case Fact(text, label):
            line = f"**{_text(label)}** {_text(text)}" if label else _line(text)
            return f"{line}\n\n{_fenced(Code(text))}" if len(text) > _LONGEST_TEXT else line
        case Code():
            return _fenced(block)
        case Fold(title, blocks):
            return _details(title, _blocks(blocks, anchors))
        case Card(title, blocks, link):
            mark = f'<a id="{anchor(link)}"></a>' if link else ""
            return f"#### {mark}{_cell(title, anchors)}\n\n" * bool(title.text) + _blocks(blocks, anchors)


def _fenced(code: Code) -> str:
    if not (lines := code.lines(full=True)):
        return ""
    text = "\n".join(lines)
    fence = _fence(text, 3)
    language = (
        code.language if re.fullmatch(r"\w+", code.language) and code.language.lower() not in _DRAWN else ""
    )
    fenced = f"{fence}{language}\n{text}\n{fence}"
    if lines != code.lines(full=False):
        fenced = _details(counted(len(lines), "line"), fenced)
    return f"{_line(code.label)}\n\n{fenced}" if code.label else fenced


def _details(title: str, body: str) -> str:
    return body and f"<details><summary>{escape(one_line(title))}</summary>\n\n{body}\n\n</details>"


def _cell(cell: Cell, anchors: set[Link]) -> str:
    text = _text(text_of(cell))
    return f"[{text}](#{anchor(cell.link)})" if isinstance(cell, Words) and cell.link in anchors else text


def _table(table: Table, anchors: set[Link]) -> str:
    columns = {n: column for n, column in enumerate(table.columns) if isinstance(column, Column)}
    lines = [
        [_text(column.title) for column in columns.values()],
        ["---" if column.align == "<" else "--:" for column in columns.values()],
    ]
    for row in table.rows:
        if isinstance(row, Heading):
            title = row.text and f"**{_text(row.text)}**"
            lines.append([f"{title} {_text(row.note)}".strip(), *[""] * (len(columns) - 1)])
        else:
            lines.append([_cell(row[n], anchors) for n in columns])
    # A backslash before a bar would undo the bar's escape, and end the cell inside its code span.
    escaped = ([cell.replace("\\|", "\\ |").replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def _line(text: str) -> str:
    line = _text(text)
    if start := _STARTS_A_BLOCK.match(line):
        mark = len(start[0].rstrip()) - 1
        return f"{line[:mark]}\\{line[mark:]}"
    return line


def _text(text: str) -> str:
    return " ".join(
        _code(word) if _ACTIVE.search(word) else word for word in one_line(text, _LONGEST_TEXT).split()
    )


def _code(word: str) -> str:
    fence, gap = _fence(word, 1), " " * ("`" in word)
    return f"{fence}{gap}{word}{gap}{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
