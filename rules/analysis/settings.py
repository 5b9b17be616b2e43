"""The settings that a trial recorded, under names that are the same in our own runs and in Harbor's."""

import json
from collections.abc import Iterator

# Compared in their own right, said twice, or different for every attempt or machine.
_NO_SETTINGS = {
    "agent", "model", "time_limit_s", "harness", "attempt", "seed", "sampling.seed", "task_path", "script",
    "category", "experiment", "excluded", "endpoint.model", "endpoint.sampling", "endpoint.base_url",
    "endpoint.context_window", "endpoint.key_variable", "options.base_url", "options.api_base",
}  # fmt: skip
_PREFIXES = ("harbor.", "agent.kwargs.", "options.", "sampling.", "endpoint.")


def recorded_settings(setup: str) -> dict[str, str]:
    found = {}
    for path, value in _leaves(json.loads(setup), ""):
        name = path
        for prefix in _PREFIXES:
            name = name.removeprefix(prefix)
        found[path if name in found else name] = value
    return found


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if value is None or path in _NO_SETTINGS:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, float):
        yield path, repr(value).removesuffix(".0")
    else:
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
