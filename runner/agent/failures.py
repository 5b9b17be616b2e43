"""What a server's error means for the run: try again, stop the trial, or stop the batch."""

import re

from runner.agent.endpoint import Endpoint
from runner.agent.model import AccessError, ContentFilterError, ContextOverflowError, ModelError
from store.records import Stop, stop_of_error
from store.text import one_line

# These come with the status of a rate limit or of a bad request.
_NO_ACCESS = re.compile(
    r"(?i)insufficient[ _](?:quota|credits?|balance|funds)|credit balance|billing[ _]hard[ _]limit"
    r"|API[ _]key[ _](?:not valid|invalid|expired)|not a valid model|model[ _]not[ _](?:found|exist)"
)
_FLAGGED = re.compile(r"(?i)\bflagged\b|requires moderation|content exists risk")


class PassingError(Exception):
    """A failure that may be gone at the next try."""

    def __init__(self, cause: str, pause: float = 0.0) -> None:
        super().__init__(cause)
        self.pause = pause


def failure(endpoint: Endpoint, status: int | None, said: str, retry_after: str | None = None) -> Exception:
    """The error to raise. `status` is None where no answer came."""
    cause = described(endpoint, status, said)
    if status is None:
        return PassingError(cause)
    if _NO_ACCESS.search(said):
        return AccessError(cause)
    named = stop_of_error(said)
    if status in (400, 403, 422) and (named is Stop.REFUSAL or _FLAGGED.search(said)):
        return ContentFilterError(cause)
    if status in (401, 402, 403, 404, 405):
        return AccessError(cause)
    if status in (408, 409, 429) or status >= 500:
        pause = float(retry_after) if re.fullmatch(r"\d+(\.\d*)?", retry_after or "") and retry_after else 0.0
        return PassingError(cause, pause)
    return ContextOverflowError(cause) if named is Stop.CONTEXT_OVERFLOW else ModelError(cause)


def described(endpoint: Endpoint, status: int | None, said: str) -> str:
    place, words = endpoint.place, one_line(_masked(said, endpoint.key()), 400)
    if status is None:
        return f"no answer from {place}: {words}"
    if status in (401, 403) and not endpoint.key():
        return f"{place} wants a key, and {endpoint.key_name} is not set: {words}"
    if status == 401:
        return f"{place} refused the key in {endpoint.key_name} (HTTP 401): {words}"
    astray = status in (404, 405) and not endpoint.provider and not place.rstrip("/").endswith("/v1")
    return f"{place} answered HTTP {status}{' (most addresses end in /v1)' * astray}: {words}"


def _masked(text: str, key: str) -> str:
    """Servers also quote a key's start or end, around stars or dots."""
    if len(key) < 12:
        return text.replace(key, "[key]") if key else text
    text = text.replace(key, "[key]")
    return re.sub(r"[\w*.…-]+", lambda word: "[key]" if _quotes(word[0], key) else word[0], text)


def _quotes(word: str, key: str) -> bool:
    return key[:8] in word or word.rstrip(".").endswith(key[-4:])
