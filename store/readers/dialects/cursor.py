"""Cursor wraps each result in one key that says how the call went, and gives an edit only in its result."""

from store.readers.calls import settle
from store.readers.values import Json, mapping, text
from store.records import Call

_FAILURES = ("failure", "error", "rejected", "timeout", "permissionDenied", "fileNotFound", "spawnError")
_WORDS = ("content", "diffString", "modelVisibleError", "errorMessage", "error")


def unwrap(call: Call, wrapped: Json) -> Json:
    wrapper = next((key for key in ("success", *_FAILURES) if key in wrapped), None)
    if wrapper is None:
        return wrapped
    settle(call, failed=wrapper != "success")
    result = mapping(wrapped[wrapper])
    if isinstance(after := result.get("afterFullFileContent"), str):
        call.arguments |= {"old": text(result.get("beforeFullFileContent")), "new": text(after)}
    call.output = next(filter(None, (text(result.get(key)) for key in _WORDS)), call.output)
    return result
