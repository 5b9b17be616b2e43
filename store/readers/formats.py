"""The formats that are read. Where a trial has several logs, the first listed here is used."""

from store.readers import atif
from store.readers.format import Format
from store.readers.native import claude_code, codex, mini_swe_agent, swe_agent

FORMATS = (
    atif.FORMAT,
    claude_code.SESSION,
    claude_code.STREAM,
    codex.ROLLOUT,
    codex.EVENTS,
    mini_swe_agent.FORMAT,
    swe_agent.FORMAT,
)


def format_of(edges: str) -> Format | None:
    return next((format for format in FORMATS if format.mark.search(edges)), None)
