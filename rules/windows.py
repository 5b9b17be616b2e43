"""The context window that a trial ran with."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase

from rules.settings import Settings
from store.records import Trial

_RELEASE = re.compile(r"[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest)$")
# A closed model has one window, whoever resells it. An open one has whatever its server was started with.
_CLOSED = re.compile(r"[/.]((?:claude|gemini|grok|gpt(?!-oss))-[^/]+?|o\d[^/]*?)(?:-v\d:\d)?$")
_MAKERS = ("openai", "anthropic", "gemini", "xai")
_SELF_HOSTED = ("ollama", "lemonade")

type WindowTable = Callable[[str], int | None]
"""Looks a name up in what `index_windows` gave."""


def window_of(trial: Trial, settings: Settings, table: WindowTable | None = None) -> int | None:
    """From the run, else from the user, else from the table. Never a guess."""
    return trial.context_window or trial.given_window or _by_model(trial, settings, table)


def index_windows(listings: Iterable[tuple[str, str, int]]) -> dict[str, int]:
    """From each listed name, provider and window, the windows under the names that `window_of` tries."""
    windows: dict[str, int] = {}
    makers: dict[str, int] = {}
    resellers: dict[str, Counter[int]] = defaultdict(Counter)
    for name, provider, tokens in listings:
        if provider in _SELF_HOSTED:
            continue
        windows[name.lower()] = tokens
        if (closed := _closed_name(name.lower())) and provider in _MAKERS:
            makers.setdefault(closed, tokens)
        elif closed:
            resellers[closed][tokens] += 1
    # Makers drop their retired models from the table sooner than resellers do.
    return {name: sizes.most_common(1)[0][0] for name, sizes in resellers.items()} | makers | windows


def _closed_name(model: str) -> str | None:
    """One spelling for `anthropic/claude-opus-4.1` and `us.anthropic.claude-opus-4-1-20250805-v1:0`."""
    found = _CLOSED.search(f"/{model}")
    return _RELEASE.sub("", found[1]).replace(".", "-") if found else None


def _by_model(trial: Trial, settings: Settings, table: WindowTable | None) -> int | None:
    if not trial.model:
        return None
    model = trial.model.lower()
    bare = model.rpartition("/")[2]
    names = (model, bare, _RELEASE.sub("", bare))
    given = {pattern.lower(): tokens for pattern, tokens in settings.context_windows.items()}
    exact = [name for name in names if name in given]
    matching = [pattern for pattern in given if any(fnmatchcase(name, pattern) for name in names)]
    if exact or matching:
        return given[exact[0] if exact else max(matching, key=len)]
    listed = (table(model) or table(_closed_name(model) or model)) if table else None
    # An input larger than the listed window shows that the run had another.
    outgrown = listed and any((step.input_tokens or 0) > listed for step in trial.steps)
    return None if outgrown else listed
