"""What a file or an answer means, apart from how it is laid out."""

from __future__ import annotations

import ast
import csv
import json
import re
from contextlib import suppress
from typing import Any

_YAML_ENTRY = re.compile(r"""( *)(["']?)(\w+)\2:(?: (.*))?""")


def meaning(path: str, text: str) -> str:
    """Equal for two texts that say the same. Raises ValueError or SyntaxError for a malformed one."""
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    if path.endswith(".py"):
        return ast.dump(ast.parse(text))
    if path.endswith(".json"):
        return canonical(json.loads(text))
    if path.endswith(".yaml"):
        return canonical(yaml_mappings(lines))
    return canonical(list(csv.reader(lines)) if path.endswith(".csv") else lines)


def canonical(value: object) -> str:
    """Unlike ==, this tells true from 1."""
    return json.dumps(value, sort_keys=True)


def fits(value: Any, example: Any) -> bool:
    """Whether the value has the example's keys and types."""
    if type(value) is not type(example):
        return False
    if isinstance(example, dict):
        return value.keys() == example.keys() and all(fits(value[key], example[key]) for key in example)
    return not isinstance(example, list) or all(fits(item, example[0]) for item in value)


def yaml_mappings(lines: list[str]) -> dict[str, Any]:
    """Block mappings of scalars, which is all that the workspace uses. A sandbox has no YAML library."""
    entries = []
    for line in lines:
        bare = re.split(r"(?:^|\s)#", line)[0].rstrip()
        if entry := _YAML_ENTRY.fullmatch(bare):
            entries.append((len(entry[1]), entry[3], (entry[4] or "").strip()))
        elif bare not in ("", "---", "..."):
            raise ValueError(f"not a `key: value` line: {line!r}")
    return _nested(entries)


def _nested(entries: list[tuple[int, str, str]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    starts = [n for n, entry in enumerate(entries) if entry[0] <= entries[0][0]]
    for n, start in enumerate(starts):
        indent, key, text = entries[start]
        below = entries[start + 1 : starts[n + 1] if n + 1 < len(starts) else None]
        if indent != entries[0][0] or (text and below) or key in mapping:
            raise ValueError(f"{key} is repeated or wrongly indented")
        mapping[key] = _nested(below) if below else _scalar(text)
    return mapping


def _scalar(text: str) -> object:
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    with suppress(ValueError):
        return json.loads(text.lower() if text.lower() in ("true", "false") else text or "null")
    return text
