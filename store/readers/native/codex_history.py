"""A Codex fork or subagent opens with a copy of its parent's rollout, whose token totals it continues."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from store.readers import tree
from store.readers.compression import plain_name
from store.readers.files import Files, Unreadable
from store.readers.native.copies import without_copies
from store.readers.values import Json, at, count, mapping, text
from store.records import Trial

_THREAD = re.compile(r'"(id|forked_from_id|parent_thread_id)":\s*"([^"]{1,100})"')
_DATED = re.compile(r"(.*)/\d{4}/\d\d/\d\d")


def add_parent(files: Files, name: str) -> None:
    with suppress(Unreadable):
        files.relate(name, _originals(files, name))


def own_lines(files: Files, name: str, lines: list[Json], trial: Trial) -> list[Json]:
    """A fork whose parent is nowhere near keeps the copy, which is then the only one."""
    meta = _meta(lines)
    lines = [line for line in lines if line.get("type") != "session_meta" or line.get("payload") is meta]
    if not _threads(files.head(name))[1]:
        return lines
    if (start := count(meta.get("subagent_history_start_ordinal"))) is not None:
        lines = [line for line in lines if not _is_history(line) or not 0 <= _ordinal(line) < start]
    else:
        copies = {}
        for other, original in _originals(files, name):
            with suppress(Unreadable):
                copies[other] = _copied(original.lines(other), lines)
        lines = without_copies(lines, copies, trial)
    _restart_totals(lines)
    return lines


def _meta(lines: list[Json]) -> Json:
    return next((mapping(line.get("payload")) for line in lines if line.get("type") == "session_meta"), {})


def _ordinal(line: Json) -> int:
    return ordinal if (ordinal := count(line.get("ordinal"))) is not None else -1


def _is_history(line: Json) -> bool:
    """The other lines give the folder and the model, which hold for the copy's owner too."""
    return line.get("type") not in ("session_meta", "turn_context")


def _usage(line: Json) -> Json:
    return mapping(at(line, "payload", "info")) if at(line, "payload", "type") == "token_count" else {}


def _copied(original: list[Json], lines: list[Json]) -> list[Json]:
    """The copy has new times, and may leave items out. It ends at the first item that the original lacks."""
    places = defaultdict(list)
    for place, line in enumerate(original):
        if line.get("type") == "response_item":
            places[repr(line.get("payload"))].append(place)
    end = reached = 0
    for index, line in enumerate(lines, 1):
        if line.get("type") != "response_item":
            continue
        same = places.get(repr(line.get("payload")), [])
        if (later := bisect_left(same, reached)) < len(same):
            end, reached = index, same[later] + 1
        elif at(line, "payload", "role") not in ("developer", "system"):
            break
    # The last count is written again when a turn begins.
    counted = {repr(_usage(line).get("total_token_usage")) for line in original} - {"None"}
    opening = takewhile(lambda line: not _is_reply(line), lines[end:])
    repeated = (line for line in opening if repr(_usage(line).get("total_token_usage")) in counted)
    return [*filter(_is_history, lines[:end]), *repeated]


def _is_reply(line: Json) -> bool:
    return line.get("type") == "response_item" and at(line, "payload", "role") in (None, "assistant")


def _restart_totals(lines: list[Json]) -> None:
    usages = [usage for usage in map(_usage, lines) if usage.get("total_token_usage")]
    if not usages or not usages[0].get("last_token_usage"):
        return
    before = {
        key: max((count(total) or 0) - (count(at(usages[0], "last_token_usage", key)) or 0), 0)
        for key, total in mapping(usages[0]["total_token_usage"]).items()
    }
    for usage in usages:
        totals = mapping(usage["total_token_usage"]).items()
        usage["total_token_usage"] = {key: (count(total) or 0) - before.get(key, 0) for key, total in totals}


def _threads(head: str) -> tuple[str, str]:
    """The ids of a rollout and of its parent, if it has one."""
    first, second, *_ = *head.split("\n", 2), ""
    ids = dict(reversed(_THREAD.findall(first)))
    copied = dict(reversed(_THREAD.findall(second))).get("id") if '"session_meta"' in second[:200] else None
    parent = ids.get("forked_from_id") or ids.get("parent_thread_id") or copied or ""
    return ids.get("id", ""), "" if parent == ids.get("id") else text(parent)


def _originals(files: Files, name: str) -> list[tuple[str, Files]]:
    """The parent's rollout. Without it, that of its first fork in this folder."""
    own_id, parent = _threads(files.head(name))
    if not parent:
        return []
    folder = f"{files.folder}/{name}".rpartition("/")[0]
    try:
        by_id, first_fork = _index(folder, tree.version(folder))
    except OSError:
        return []
    path = by_id.get(parent) or next(_named_after(parent, folder), None)
    if path is None and first_fork.get(parent, own_id) != own_id:
        path = by_id[first_fork[parent]]
    if path is None:
        return []
    home, _, other = path.rpartition("/")
    original = Files.of(home, other)
    return [(other, original)] if other in original.entries else []


@lru_cache(maxsize=16)
def _index(folder: str, version: tuple[int, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """Each rollout's path by its id, and each parent's first fork. Names begin with the time."""
    files, by_id, first_fork = Files(folder), dict[str, str](), dict[str, str]()
    for name in map(plain_name, tree.names(folder)):
        if name.endswith(".jsonl"):
            files.add(name)
            with suppress(Unreadable):
                own_id, parent = _threads(files.head(name))
                by_id.setdefault(own_id, f"{folder}/{name}")
                first_fork.setdefault(parent, own_id)
    return by_id, first_fork


def _named_after(thread: str, folder: str) -> Iterator[str]:
    """Codex keeps rollouts in `sessions/YYYY/MM/DD`, and moves some to `archived_sessions`."""
    if dated := _DATED.fullmatch(folder):
        waiting = [f"{dated[1].rpartition('/')[0]}/archived_sessions", dated[1]]
    elif folder.endswith("/archived_sessions"):
        waiting = [f"{folder.rpartition('/')[0]}/sessions"]
    else:
        return
    while waiting:
        place = waiting.pop()
        for name in map(plain_name, tree.names(place)):
            if name.isdigit() and not _DATED.fullmatch(place):
                waiting.append(f"{place}/{name}")
            elif name.endswith(f"{thread}.jsonl"):
                yield f"{place}/{name}"
