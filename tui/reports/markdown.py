"""A page as Markdown for a pull request. A stranger's names stay text: no link, image, mention or tag."""

import re
from collections.abc import Sequence

from store.text import one_line
from tui.reports.blocks import Answer, Block, Column, Heading, Paragraph, Table, Tone, text_of

# Escapes do not stop mentions, issue links, emoji codes or bare addresses; a code span stops them all.
_ACTIVE = re.compile(r"[\\`*_\[\]~|&$@#>]|<(?!0\.001$)(?=.)|!\[|:.|www\.|gh-\d", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"[-+>=]|\d+[.)]( |$)")


def markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, note):
            return f"### {_text(text)}" + (f"\n\n{_line(note)}" if note else "")
        case Answer(text, _):
            return f"**{_text(text)}**"
        case Paragraph(text, tone):
            return ("> " if tone is Tone.WARN else "") + _line(text)
        case Table():
            return _table(block)


def _table(table: Table) -> str:
    columns = {n: column for n, column in enumerate(table.columns) if isinstance(column, Column)}
    lines = [
        [_text(column.title) for column in columns.values()],
        ["---" if column.align == "<" else "--:" for column in columns.values()],
    ]
    for row in table.rows:
        if isinstance(row, Heading):
            lines.append([f"**{_text(row.text)}** {_text(row.note)}".strip(), *[""] * (len(columns) - 1)])
        else:
            lines.append([_text(text_of(row[n])) for n in columns])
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
    return " ".join(_code(word) if _ACTIVE.search(word) else word for word in one_line(text, 1000).split())


def _code(word: str) -> str:
    if "`" not in word:
        return f"`{word}`"
    fence = "`" * (max(map(len, re.findall("`+", word))) + 1)
    return f"{fence} {word} {fence}"
