"""Reading the values of options."""

import json
import math
from collections.abc import Iterable
from typing import Any

from store.records import UserError


def given(**options: Any) -> dict[str, Any]:
    """Those that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, [], {})}


def pairs(words: Iterable[str] | None, flag: str) -> dict[str, str]:
    parts = [word.partition("=") for word in words or ()]
    if not all(key and equals for key, equals, _ in parts):
        raise UserError(f"{flag} takes KEY=VALUE.")
    return {key: text for key, _, text in parts}


def values(words: Iterable[str] | None, flag: str) -> dict[str, Any]:
    return {key: value_of(text) for key, text in pairs(words, flag).items()}


def value_of(text: str) -> Any:
    """As Harbor reads a value: JSON or one of Python's constants, or else the text itself."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def price_of(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        read, written = map(float, text.split(","))
        if not (0 <= read < math.inf and 0 <= written < math.inf):  # No limit would ever be reached.
            raise ValueError
    except ValueError:
        raise UserError(
            "--price takes dollars for a million input and output tokens, such as 1.25,10."
        ) from None
    return [read, written]
