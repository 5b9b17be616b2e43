"""Syntax colours for code and diffs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from tui.drawing.spans import Line, Span, Spans, split, text_in

SHELL = "command.sh"
DIFF = "change.diff"
SQL = "query.sql"

# Lexers are slow, and some take quadratic time on a long line. Text past these limits stays uncoloured.
_MOST_LINES = 1500
_LONGEST_LINE = 400
_MOST_KINDS = 200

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
_REMARKS = ("@@", "\\")
_CHANGES = {"+": ("good", "added"), "-": ("bad", "removed")}


def learn(paths: Iterable[str]) -> None:
    """A lexer is read from disk and compiled at its first use. This does that now, off the UI thread."""
    for kind in list(dict.fromkeys(map(_kind, paths)))[:_MOST_KINDS]:
        _lexer(kind)


def _kind(path: str) -> str:
    name = PurePosixPath(path[-200:])
    return f"file{name.suffix}" if name.suffix else name.name


@lru_cache(_MOST_KINDS * 4)
def _lexer(kind: str) -> Lexer | None:
    found = find_lexer_class_for_filename(kind)
    # Markdown would load one more lexer for each fenced block, in the middle of drawing.
    return found(stripnl=False, handlecodeblocks=False) if found else None


def coloured(texts: Sequence[str], path: str) -> list[Spans]:
    """Each of the lines, coloured as the language that the file's name suggests."""
    lexer = _lexer(_kind(path))
    if lexer is None:
        return [(Span(text),) for text in texts]
    source = [text if len(text) <= _LONGEST_LINE else "" for text in texts[:_MOST_LINES]]
    styled: list[list[Span]] = [[]]
    for token, text in lexer.get_tokens("\n".join(source) + "\n"):
        ink = next((_INKS[kind] for kind in reversed(token.split()) if kind in _INKS), "")
        first, *others = text.split("\n")
        styled[-1].append(Span(first, ink))
        styled += [[Span(other, ink)] for other in others]
    return [
        styled[n] if n < len(styled) and text_in(styled[n]) == text else (Span(text),)
        for n, text in enumerate(texts)
    ]


def numbered(text: str, path: str) -> list[Line]:
    """A file's content, with line numbers."""
    rows = coloured(split(text), path)
    digits = len(str(len(rows)))
    return [Line([Span(f"{n:>{digits}} ", "faint"), *row], hang=digits + 1) for n, row in enumerate(rows, 1)]


def diff_lines(texts: Sequence[str], path: str, lead: Spans = ()) -> list[Line]:
    """The lines of a unified diff's hunks, in the colours of the file's own language."""
    code = coloured(["" if text.startswith(_REMARKS) else text[1:] for text in texts], path)
    drawn = []
    for text, spans in zip(texts, code, strict=True):
        ink, ground = _CHANGES.get(text[:1], ("", ""))
        shown = [Span(text, "muted")] if text.startswith(_REMARKS) else [Span(f"{text[:1]} ", ink), *spans]
        drawn.append(Line(shown, lead, ground, hang=2))
    return drawn
