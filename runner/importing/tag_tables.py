"""The `[tags.NAME]` tables of a settings file. A mistake in one costs only that tag."""

import re
import tomllib
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from rules.registry import RULES
from rules.settings import one_of
from store.records import PATTERN_KEYS, Outcome, Owner, OwnTag, UserError

_KEYS = (*PATTERN_KEYS, "sql", "question", "title", "outcome", "owner")
_HEADER = re.compile(r"""^[ \t]*\[[ \t]*([\w"'][\w."' \t-]*)\]?[ \t]*(?:#.*)?$""", re.MULTILINE)
_NAME = re.compile(r"\w{1,60}")
_LONGEST_PATTERN = 2000


class _Mistake(UserError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclass(slots=True)
class TagTables:
    text: str
    """The file, with blank lines in place of the tags that are no valid TOML."""
    tags: dict[str, OwnTag] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)

    def place(self, name: str, key: str) -> str:
        """The line of a tag's key, or else of its header."""
        start = re.search(rf"""(?m)^[ \t]*\[[ \t]*tags[ ."']+{re.escape(name)}["' \t]*\]""", self.text)
        start = start or re.search(rf"(?m)^[^#\n]*\b{re.escape(name)}\b", self.text)
        at = start.start() if start else 0
        following = _HEADER.search(self.text, start.end() if start else 0)
        entry = re.compile(rf"(?m)^[ \t]*{re.escape(key)}[ \t]*=").search(
            self.text, at, following.start() if following else len(self.text)
        )
        return f"line {self.text.count('\n', 0, entry.start() if entry else at) + 1}, tag {name}"


def read_tables(text: str) -> TagTables:
    found = TagTables(text)
    if isinstance(document := _parsed(text), str):
        _blank_invalid(found)
        document = _parsed(found.text)
    tables = {} if isinstance(document, str) else document.get("tags", {})
    if not isinstance(tables, dict):
        found.mistakes.append(f"{found.place('tags', 'tags')}: start each tag with a line [tags.NAME]")
        return found
    for name, table in tables.items():
        try:
            check_name(name)
            found.tags[name] = tag_of(table)
        except UserError as error:
            found.mistakes.append(f"{found.place(name, getattr(error, 'key', name))}: {error}")
    return found


def _parsed(text: str) -> dict[str, Any] | str:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        return str(error)


def _blank_invalid(found: TagTables) -> None:
    starts = [0, *(header.start() for header in _HEADER.finditer(found.text)), len(found.text)]
    parts, names, line = [], set(), 1
    for start, end in pairwise(starts):
        part = found.text[start:end]
        header = _HEADER.match(part)
        table, _, name = re.sub("""["' \t]""", "", header[1] if header else "").partition(".")
        if table == "tags" and name:
            cause = "an earlier tag has this name" if name in names else _parsed(part)
            names.add(name)
            if isinstance(cause, str):
                at = re.search(r" \(at line (\d+).*", cause)
                cure = "; put a pattern in 'single quotes'" * ("'\\'" in cause)
                where = f"line {line + (int(at[1]) - 1 if at else 0)}, tag {name}"
                found.mistakes.append(f"{where}: {cause[: at.start() if at else None]}{cure}")
                part = "\n" * part.count("\n")
        parts.append(part)
        line += part.count("\n")
    found.text = "".join(parts)


def check_name(name: str) -> None:
    if name in RULES:
        raise UserError(f"{name} is the name of a built-in rule; choose another")
    if not _NAME.fullmatch(name) or name != name.lower():
        raise UserError("a tag's name has up to 60 small letters, digits and underscores, as in forced_pip")


def tag_of(table: object) -> OwnTag:
    if not isinstance(table, dict):
        raise UserError("start each tag with a line [tags.NAME], and put its entries below it")
    for key, value in table.items():
        try:
            _check_entry(key, value)
        except UserError as error:
            raise _Mistake(key, str(error)) from None
    patterns = {key: table[key] for key in PATTERN_KEYS if key in table}
    if bool(patterns) + ("sql" in table) + ("question" in table) != 1:
        raise UserError("a tag takes one of these: patterns (such as command or output), sql, or question")
    return OwnTag(
        table.get("title", ""),
        patterns,
        table.get("sql", ""),
        table.get("question", ""),
        tuple(map(Outcome, _listed(table.get("outcome", [])))),
        Owner(table["owner"]) if "owner" in table else None,
    )


def table_of(tag: OwnTag) -> dict[str, object]:
    asked = {**tag.patterns, "sql": tag.sql, "question": tag.question}
    table = {"title": tag.title, **asked, "outcome": [*map(str, tag.outcome)], "owner": str(tag.owner or "")}
    return {key: value for key, value in table.items() if value}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _check_entry(key: str, value: object) -> None:
    one_of(key, _KEYS, "unknown key")
    if key == "outcome":
        for outcome in _listed(value):
            one_of(outcome, [*map(str, Outcome)], "unknown outcome")
    elif key == "owner":
        one_of(value, [*map(str, Owner)], "unknown owner")
    elif not isinstance(value, str) or not value.strip() or "\0" in value:
        raise UserError(f"{key} must be some text in quotes")
    elif key in PATTERN_KEYS and len(value) > _LONGEST_PATTERN:
        raise UserError(f"{key} is longer than {_LONGEST_PATTERN:,} characters")
