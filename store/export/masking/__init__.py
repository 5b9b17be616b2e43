"""Hiding keys and passwords. Each detector yields the spans of a text that it takes for secrets."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from store.export.masking.named import holds_secret, named_secrets
from store.export.masking.shapes import MASK, Span, shaped_secrets

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

__all__ = ["MASK", "mask", "mask_all"]

_SHORTEST_FOR_SCANNER = 20
_NARROWEST_TERMINAL = 79
_REST_OF_KEY = re.compile(r"\r?\n(?=[\w+/=-]{0,200}[A-Z\d])[\w+/=-]{4,400}+(?![^\s\"'\\])")
_MOST_REPEATS_SOUGHT = 20


def mask(text: str) -> str:
    if len(text) < 8:
        return text
    spans = sorted(chain(_scanned(text), shaped_secrets(text), named_secrets(text)))
    parts: list[str] = []
    done, secrets = 0, []
    for start, end in spans:
        if start >= done:
            parts.append(text[done:start])
            secrets.append(text[start:end])
        if end > done:
            done = _past_wrapping(text, start, end)
    masked = MASK.join([*parts, text[done:]])
    # A key that was named once may be used again with no name.
    for secret in list(dict.fromkeys(secrets))[:_MOST_REPEATS_SOUGHT]:
        if len(secret) >= 12 and any(map(str.isdigit, secret)):
            masked = masked.replace(secret, MASK)
    return masked


def mask_all(value: Any) -> Any:
    """Every string in a JSON-like value, and whatever stands under a key that names a secret."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, list | tuple):
        return getattr(value, "_make", list)(map(mask_all, value))  # A named tuple stays one.
    if isinstance(value, dict):
        label = value.get("name") or value.get("key")
        return {
            _mask_key(key): MASK if holds_secret(label if key == "value" else key, item) else mask_all(item)
            for key, item in value.items()
        }
    return value


_mask_key = lru_cache(maxsize=256)(mask)


def _past_wrapping(text: str, start: int, end: int) -> int:
    """A terminal wraps a long key onto the next line."""
    fills_line = end >= _NARROWEST_TERMINAL and "\n" not in text[end - _NARROWEST_TERMINAL : end]
    rest = fills_line and end - start >= 16 and _REST_OF_KEY.match(text, end)
    return rest.end() if rest and "=" not in rest[0].rstrip("=") else end


@cache
def _scanner() -> "Scanner":
    """It only matches. Kingfisher's validator, which would ask the providers, is never made."""
    from kingfisher_sdk import Scanner

    return Scanner()


def _scanned(text: str) -> Iterator[Span]:
    if len(text) < _SHORTEST_FOR_SCANNER:
        return
    # One byte a character, so that the offsets are the text's. Many NULs would pass for UTF-16.
    for finding in _scanner().scan(text.encode("ascii", "replace").replace(b"\0", b" ")):
        # An invisible finding is any 40 letters near a key. Of a private key, the shapes keep the markers.
        if finding.visible and not finding.secret.startswith("-----BEGIN"):
            yield finding.location["start_offset"], finding.location["end_offset"]
