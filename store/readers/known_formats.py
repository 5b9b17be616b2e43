"""The formats that are read. Where a trial has several logs, the first listed here is used."""

import re

from store.readers import atif
from store.readers.format import LogFormat
from store.readers.native import claude_code, codex, gemini_cli, mini_swe_agent, openhands, pi, swe_agent

FORMATS = (
    atif.FORMAT,
    claude_code.SESSION,
    claude_code.STREAM,
    codex.ROLLOUT,
    codex.EVENTS,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
    gemini_cli.FORMAT,
    pi.FORMAT,
    openhands.FORMAT,
)


_NAMES = re.compile("|".join(format.names.pattern for format in FORMATS))


def named_by_a_format(file_name: str) -> bool:
    """Such a file is looked at, whatever its suffix."""
    return bool(_NAMES.fullmatch(file_name))


def format_of(edges: str) -> LogFormat | None:
    return next((format for format in FORMATS if format.mark.search(edges)), None)
