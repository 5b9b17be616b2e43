"""Syntax colours for code and diffs."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from tui.drawing.spans import Line, Span, Spans, split

SHELL = "command.sh"
DIFF = "change.diff"

# Lexers are slow, and some take quadratic time on a long line. Text past these limits stays uncoloured.
_MOST_LINES = 1500
_LONGEST_LINE = 400

_INKS = {
    Token.Comment: "italic muted",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "number",
    Token.Name.Builtin: "name",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Tag: "name",
    Token.Name.Variable: "number",
    Token.Name.Decorator: "number",
    Token.Generic.Heading: "bold",
    Token.Generic.Subheading: "name",
    Token.Generic.Inserted: "good",
    Token.Generic.Deleted: "bad",
}
_CHANGES = {"+": ("good", "added"), "-": ("bad", "removed")}


@lru_cache(256)
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(stripnl=False) if found else None


def coloured(texts: Sequence[str], path: str) -> list[Spans]:
    """Each of the lines, inked as the language that the file's name suggests."""
    name = PurePosixPath(path[-200:])
    lexer = _lexer(f"file{name.suffix}" if name.suffix else name.name)
    if lexer is None:
        return [(Span(text),) for text in texts]
    source = [text if len(text) <= _LONGEST_LINE else "" for text in texts[:_MOST_LINES]]
    inked: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens("\n".join(source) + "\n"):
        ink = next((_INKS[kind] for kind in reversed(token.split()) if kind in _INKS), "")
        first, *others = text.split("\n")
        inked[-1].append(Span(first, ink))
        inked += [[Span(other, ink)] for other in others]
    return [
        inked[n] if n < len(inked) and "".join(span.text for span in inked[n]) == text else (Span(text),)
        for n, text in enumerate(texts)
    ]


def numbered(text: str, path: str) -> list[Line]:
    """A file's content, with line numbers."""
    rows = coloured(split(text), path)
    digits = len(str(len(rows)))
    return [Line([Span(f"{n:>{digits}} ", "faint"), *row], hang=digits + 1) for n, row in enumerate(rows, 1)]


def diff_lines(texts: Sequence[str], path: str, lead: Spans = ()) -> list[Line]:
    """The lines of a unified diff's hunks, in the colours of the file's own language."""
    code = coloured(["" if text.startswith("@@") else text[1:] for text in texts], path)
    drawn = []
    for text, spans in zip(texts, code, strict=True):
        ink, ground = _CHANGES.get(text[:1], ("", ""))
        shown = [Span(text, "muted")] if text.startswith("@@") else [Span(f"{text[:1]} ", ink), *spans]
        drawn.append(Line(shown, lead, ground, hang=2))
    return drawn
