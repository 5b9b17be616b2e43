"""A Claude Code session that continues or forks another opens with a copy of it, under the same ids.

The lines count for the session that wrote them first, if that one lies beside it.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from store.readers import tree
from store.readers.compression import MAX_BYTES, plain_name
from store.readers.files import Files, Unreadable
from store.readers.native.copies import without_copies
from store.readers.values import Json, at, text
from store.records import Trial

_UUID = re.compile(r'"uuid":\s*"([^"]{1,100})"')
_BEGINS_MIDWAY = re.compile(r'"(?:logicalP|p)arentUuid":\s*"|"isCompactSummary":\s*true')


def own_lines(files: Files, name: str, lines: list[Json], trial: Trial) -> list[Json]:
    copies = {}
    for other, relative in relatives(files, name):
        with suppress(Unreadable):
            theirs = relative.lines(other)
            older = theirs if _age(theirs) < _age(lines) else []
            held = {_identity(line) for line in older if "uuid" in line}
            copies[other] = [line for line in lines if held and _identity(line) in held]
    return without_copies(lines, copies, trial)


def _identity(line: Json) -> tuple[str, int]:
    return text(line.get("uuid")), hash(repr(at(line, "message", "content")))


def _age(lines: list[Json]) -> tuple[list[tuple[str, str]], str]:
    """Of two sessions, the first to begin, else the one that ends or goes on first where they part."""
    lines = [line for line in lines if "uuid" in line]
    session = text(lines[-1].get("sessionId")) if lines else ""
    return [(text(line.get("timestamp")), text(line.get("uuid"))) for line in lines], session


def relatives(files: Files, name: str) -> list[tuple[str, Files]]:
    folder, _, own = f"{files.folder}/{name}".rpartition("/")
    found = []
    with suppress(OSError):
        for other in _families(folder, tree.version(folder)).get(own, ()):
            relative = Files.of(folder, other)
            found += [(other, relative)] if other != own and other in relative.entries else []
    return found


@lru_cache(maxsize=16)
def _families(folder: str, version: tuple[int, ...]) -> dict[str, list[str]]:
    """For each session, those that hold its first line. A copy is a new file, and so a new `version`."""
    files = Files.of(
        folder, *(name for name in map(plain_name, tree.names(folder)) if name.endswith(".jsonl"))
    )
    firsts, holders, midway = {}, defaultdict[str, list[str]](list), set()
    for name in files.entries:
        with suppress(Unreadable):
            head = files.head(name)
            if '"isSidechain"' in head and (first := _UUID.search(head)):
                firsts[name] = first[1]
                if _BEGINS_MIDWAY.search(head[: first.end()] + head[first.end() :].partition("\n")[0]):
                    midway.add(first[1])
    for name, uuid in firsts.items():
        held = {uuid}
        # After compaction the copy begins in the middle of the old session, so all of each is searched.
        with suppress(Unreadable):
            held |= midway.intersection(_UUID.findall(files.head(name, MAX_BYTES))) if midway else set()
        for each in held:
            holders[each].append(name)
    return {name: holders[uuid] for name, uuid in firsts.items()}
