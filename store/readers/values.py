"""Any JSON value, as the type that a record needs. What does not fit is unknown, never an error."""

import json
import math
from collections.abc import Callable
from dataclasses import fields
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

type Json = dict[str, Any]

MAX_NESTING = 64
MAX_COUNT = 10**15
"""Far above any real count, and low enough that sums stay within 64 bits."""


def text(value: object) -> str:
    """A string that UTF-8 can hold: half a surrogate pair becomes a question mark."""
    if not isinstance(value, str):
        return ""
    if value.isascii():
        return value
    try:
        value.encode()
    except UnicodeEncodeError:
        return value.encode("utf-8", "replace").decode()
    return value


def name(value: object) -> str | None:
    """A name, a version or an id, which some producers write as a number."""
    known = text(value) or (str(value) if type(value) in (int, float) else "")
    return None if known in ("", "unknown") else known


def identifier(value: object) -> str:
    """A call's id, which is only compared, never stored."""
    return value if isinstance(value, str) else "" if value is None else repr(storable(value))


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def at(value: object, *keys: str) -> Any:
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def number(value: object) -> float | None:
    if not isinstance(value, int | float | str):
        return None
    try:
        result = float(value)
    except (ValueError, OverflowError):
        return None
    return result if math.isfinite(result) else None


def integer(value: object) -> int | None:
    if type(value) is int:
        return value if -MAX_COUNT <= value <= MAX_COUNT else None
    if value is None or isinstance(value, bool):
        return None
    result = number(value)
    return int(result) if result is not None and result.is_integer() and abs(result) <= MAX_COUNT else None


def count(value: object) -> int | None:
    result = integer(value)
    return result if result is not None and result >= 0 else None


def total[N: (int, float)](values: list[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known) if known and abs(sum(known)) <= MAX_COUNT else None


def member[E: StrEnum](kind: type[E], value: object) -> E | None:
    return kind(value) if isinstance(value, str) and value in kind else None


def moment(value: object) -> datetime | None:
    """In UTC, without a zone. A time that names no zone is taken as it stands."""
    if not isinstance(value, str):
        return None
    try:
        # Most times are in UTC already, and converting them is slow.
        parsed = datetime.fromisoformat(value.removesuffix("Z").removesuffix("+00:00"))
        return parsed.astimezone(UTC).replace(tzinfo=None) if parsed.tzinfo else parsed
    except (ValueError, OverflowError):
        return None


def seconds_between(start: object, end: object) -> float | None:
    began, ended = moment(start), moment(end)
    return (ended - began).total_seconds() if began and ended and ended >= began else None


def storable(value: Any, depth: int = 0) -> Any:
    """A copy that is strict JSON, and no deeper than the limit."""
    if isinstance(value, str):
        return text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_NESTING:
        return "[nested too deeply]"
    if isinstance(value, list):
        return [storable(item, depth + 1) for item in value]
    return {text(key): storable(item, depth + 1) for key, item in value.items()}


def parsed(source: str) -> Any:
    """JSON that was kept as text; None if it is not JSON."""
    try:
        return json.loads(source, strict=False)
    except (ValueError, RecursionError):
        return None


def content(value: object) -> str:
    """A message or a result, which may be a list of parts. Media are named, never opened."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value if value.isascii() else text(value)
    return "\n".join(map(_part, value if isinstance(value, list) else [value]))


def _part(part: object) -> str:
    if isinstance(part, str):
        return text(part)
    if isinstance(words := at(part, "text"), str):
        return text(words)
    if (kind := at(part, "type")) in ("image", "image_url", "input_image", "audio"):
        path = text(at(part, "source", "path"))
        return f"[{kind}: {path}]" if path and not path.startswith("data:") else f"[{kind}]"
    return json.dumps(storable(part), ensure_ascii=False)


def optional_text(value: object) -> str | None:
    return None if value is None else content(value)


_READERS: dict[object, Callable[[object], object]] = {
    str: text,
    str | None: optional_text,
    int: count,
    int | None: count,
    bool: lambda value: value if isinstance(value, bool) else None,
}


def record[R](kind: type[R], value: object, **defaults: object) -> R:
    """A flat dataclass, as `asdict` wrote it. Unlike in msgspec, an unfit field costs only itself."""
    for field in fields(kind):  # type: ignore[arg-type]
        reader, written = _READERS.get(field.type), at(value, field.name)
        if (known := reader(written) if reader else member(field.type, written)) is not None:  # type: ignore[arg-type]
            defaults[field.name] = known
    return kind(**defaults)
