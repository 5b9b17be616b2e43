"""The settings in a Harbor config that can change a trial's result, without secrets."""

import hashlib
import json
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from store.readers.values import Json, mapping, number, storable, text

MAX_DEPTH = 6

# What a trial is, where its files go and how it is scheduled. Anything else, known or not, is a setting.
_NO_SETTINGS = {
    "task", "trial_name", "trials_dir", "job_id", "schema_version", "artifacts", "source_trial",
    "agent.name", "agent.import_path", "agent.model_name", "agent.n_concurrent", "agent.concurrency_group",
    "agent.include_logs", "agent.exclude_logs", "agent.kwargs.logs_dir", "agent.kwargs.session_id",
    "environment.type", "environment.import_path", "environment.delete", "environment.stream",
    "environment.suppress_override_warnings", "verifier.include_logs", "verifier.exclude_logs",
}  # fmt: skip
# Left out, so that a Harbor that writes its defaults does not differ from one that does not.
_DEFAULTS = {
    "timeout_multiplier": 1,
    "environment.cpu_enforcement_policy": "auto",
    "environment.memory_enforcement_policy": "auto",
}
_VARIABLES = re.compile(r"(?i)(?:^|_)(?:envs?|environ|env_?vars|variables|headers|secrets)$")
_SECRET = re.compile(r"(?i)secret|passw|passphrase|pwd|credential|cookie|(?:key|token|auth|pass|\bpin)$")
_MAYBE_SECRET = re.compile(r"(?i)key|token|auth|bearer|signature|dsn")
# Short words and numbers, as in `high`, `2.0.14` or `openai/gpt-4o`. A key has longer or more mixed parts.
_PART = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,8}|[A-Za-z\d]{1,5})"
_PLAIN = re.compile(rf"/?{_PART}(?:[-_./,]{_PART}){{0,9}}")


def settings_in(config: Json) -> Json:
    """By dotted name, such as `agent.kwargs.temperature`. Those that are unset are left out."""
    return dict(_flattened(config, ""))


def _flattened(block: Json, prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in block.items():
        if value is None or value in ("", [], {}):
            continue
        name = prefix + text(key)
        # Harbor's own switches are off by default. An agent's may not be.
        unset = value == _DEFAULTS.get(name) or (value is False and "kwargs." not in name)
        if unset or name in _NO_SETTINGS:
            continue
        if _VARIABLES.search(key):
            yield name, sorted(map(text, mapping(value))) or "set"
        elif _SECRET.search(key) or (_MAYBE_SECRET.search(key) and isinstance(value, str | list)):
            continue
        elif isinstance(value, dict) and name.count(".") < MAX_DEPTH:
            yield from _flattened(value, name + ".")
        else:
            yield name, _shown(value)


def _shown(value: object) -> object:
    """What could hold a secret is kept as a short hash, which still tells two jobs apart."""
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        known = number(value)
        return int(known) if known is not None and known.is_integer() else known
    if all(map(_is_plain, value if isinstance(value, list) else [value])):
        return value
    if isinstance(value, str) and (host := _host(value)):
        return host
    written = json.dumps(storable(value), sort_keys=True)
    return "sha256:" + hashlib.sha256(written.encode()).hexdigest()[:8]


def _is_plain(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 80 and bool(_PLAIN.fullmatch(value))


def _host(url: str) -> str | None:
    """A server's port changes from run to run, and the rest of its address can hold a password."""
    if not url.startswith(("http://", "https://")) or "@" in url:
        return None
    try:
        return text(urlsplit(url).hostname)
    except ValueError:
        return None
