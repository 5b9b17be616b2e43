"""Blocks as HTML. Every text is escaped, and no text reaches an attribute."""

from collections.abc import Sequence
from html import escape

from xxhash import xxh3_64_hexdigest

from store.text import visible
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
    Link,
    Paragraph,
    Plot,
    Range,
    Table,
    TrialLink,
    Words,
)

_FOLDED_LINES, _FOLDED_CHARACTERS = 12, 1500


def html(blocks: Sequence[Block]) -> str:
    return "".join(map(_block, blocks))


def text(value: str) -> str:
    return escape(visible(value), quote=False)


def anchor(link: Link) -> str:
    if isinstance(link, TrialLink):
        return f"trial-{link.trial_id:d}" + ("" if link.step is None else f"-step-{link.step:d}")
    return f"group-{xxh3_64_hexdigest(ascii(link).encode())}"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"<h2>{_heading(block)}</h2>"
        case Answer(words, tone):
            return f'<p class="answer {tone.value}">{text(words)}</p>'
        case Paragraph(words, tone):
            return f'<p class="{tone.value}">{text(words)}</p>'
        case Table():
            return _table(block)
        case Fact(words, label):
            return _labelled("fact", label, f"<span>{text(words.strip())}</span>")
        case Code():
            return _code(block)
        case Fold(title, blocks):
            body = html(blocks)
            return body and f"<details><summary>{text(title)}</summary>{body}</details>"
        case Card(title, blocks, link):
            name = f' id="{anchor(link)}"' if link else ""
            head = f"<h3>{_cell(title)}</h3>" if title.text else ""
            return f'<section class="card edge-{title.tone.value}"{name}>{head}{html(blocks)}</section>'


def _labelled(kind: str, label: str | None, body: str) -> str:
    return f'<div class="{kind}">{"" if label is None else f"<b>{text(label)}</b>"}{body}</div>'


def _code(code: Code) -> str:
    if not (lines := code.lines(full=True)):
        return ""
    body = "\n".join(lines)
    long = not code.whole and (len(lines) > _FOLDED_LINES or len(body) > _FOLDED_CHARACTERS)
    kind = "code" + " long" * long + " command" * (code.label == "$")
    # A browser drops the first line break of a <pre>.
    return _labelled(kind, code.label, f"<pre>\n{escape(body, quote=False)}</pre>")


def _heading(heading: Heading) -> str:
    return f"{text(heading.text)} <small>{text(heading.note)}</small>"


def _table(table: Table) -> str:
    kinds = ["plot" if isinstance(c, Plot) else "left" if c.align == "<" else "right" for c in table.columns]
    titles = [
        text(c.title)
        if isinstance(c, Column)
        else f"<span>{text(c.left)}</span><span>{text(c.right)}</span>" * any(c)
        for c in table.columns
    ]

    def row(tag: str, cells: Sequence[str]) -> str:
        inside = (f'<{tag} class="{kind}">{cell}</{tag}>' for kind, cell in zip(kinds, cells, strict=False))
        return f"<tr>{''.join(inside)}</tr>"

    rows = [row("th", titles)] * any(titles) + [
        f'<tr class="part"><th colspan="{len(kinds)}">{_heading(each)}</th></tr>'
        if isinstance(each, Heading)
        else row("td", [*map(_cell, each)])
        for each in table.rows
    ]
    return f'<div class="table"><table>{"".join(rows)}</table></div>'


def _cell(cell: Cell) -> str:
    match cell:
        case str():
            return text(cell)
        case Words(words, tone, bold, link):
            kind = f'class="{tone.value}{" bold" * bold}"'
            return (
                f'<a {kind} href="#{anchor(link)}">{text(words)}</a>'
                if link
                else f"<span {kind}>{text(words)}</span>"
            )
        case Heat(words, share):
            return f'<span class="heat" style="--share:{share:.0%}">{text(words)}</span>'
        case Bar(parts, whole):
            fills = (
                f'<i class="{w.tone.value}" style="width:{size / whole:.2%}"></i>'
                for size, w in parts
                if size
            )
            return f'<span class="bar">{"".join(fills)}</span>'
        case Range(low, value, high, (start, end), tone):
            left, at, right, zero = (
                min(max((x - start) / (end - start), 0), 1) for x in (low, value, high, 0)
            )
            return (
                f'<span class="range {tone.value}"><i style="left:{left:.2%};width:{right - left:.2%}"></i>'
                + f'<s style="left:{zero:.2%}"></s>' * (start < 0)
                + f'<b style="left:{at:.2%}"></b></span>'
            )
