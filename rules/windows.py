"""The context window that a trial ran with."""

import re
from fnmatch import fnmatchcase

from rules.settings import Settings
from store.records import Trial

# Hosted models only: an open model has whatever window its server was started with.
MODEL_WINDOWS = {
    name: tokens
    for tokens, names in {
        128_000: "gpt-4o gpt-4o-mini gpt-4-turbo",
        200_000: """
            o1 o3 o3-mini o4-mini claude-3-opus claude-3-haiku claude-3-5-haiku claude-3-5-sonnet
            claude-3-7-sonnet claude-opus-4 claude-opus-4-1 claude-opus-4-5 claude-haiku-4-5
        """,
        400_000: """
            gpt-5 gpt-5-mini gpt-5-nano gpt-5-codex gpt-5.1 gpt-5.1-codex gpt-5.1-codex-mini gpt-5.1-codex-max
            gpt-5.2 gpt-5.2-codex gpt-5.3-codex gpt-5.4-mini gpt-5.4-nano
        """,
        1_047_576: "gpt-4.1 gpt-4.1-mini gpt-4.1-nano",
        1_048_576: """
            gemini-2.0-flash gemini-2.5-flash gemini-2.5-flash-lite gemini-2.5-pro gemini-3-pro-preview
            gemini-3-flash-preview gemini-3.1-pro-preview gemini-3.1-flash-lite gemini-3.5-flash
        """,
    }.items()
    for name in names.split()
}
_RELEASE = re.compile(r"[-@](?:\d{8}|\d{4}-\d\d-\d\d|latest)$")


def window_of(trial: Trial, settings: Settings) -> int | None:
    """From the run, else from the user, else from the table. Never a guess."""
    return trial.context_window or trial.given_window or _by_model(trial, settings)


def _by_model(trial: Trial, settings: Settings) -> int | None:
    if not trial.model:
        return None
    bare = trial.model.lower().rpartition("/")[2]
    undated = _RELEASE.sub("", bare)
    names = (trial.model.lower(), bare, undated)
    given = {pattern.lower(): tokens for pattern, tokens in settings.context_windows.items()}
    exact = [name for name in names if name in given]
    matching = [pattern for pattern in given if any(fnmatchcase(name, pattern) for name in names)]
    if exact or matching:
        return given[exact[0] if exact else max(matching, key=len)]
    listed = MODEL_WINDOWS.get(undated)
    # An input larger than the listed window shows that the run had another.
    outgrown = listed and any((step.input_tokens or 0) > listed for step in trial.steps)
    return None if outgrown else listed
