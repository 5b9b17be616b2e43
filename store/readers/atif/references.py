"""Paths that one trajectory gives to another. They are a stranger's, and stay inside the trial's folder."""

import os
import posixpath
import re
from contextlib import suppress

from store.readers.compression import MAX_BYTES, plain_name
from store.readers.files import Files, Unreadable
from store.readers.values import parsed, text

MAX_FILES = 1000

_REFERENCE = re.compile(r'trajectory_(?:ref|path)"\s*:\s*("(?:[^"\\]|\\.){1,500}")')


def resolve(reference: str, source: str) -> str:
    """The name, from the trial's folder, of the file that `source` refers to."""
    # An agent that ran in a container knows its own folder by this name.
    path = reference.removeprefix("/logs/agent/")
    name = posixpath.normpath(posixpath.join(posixpath.dirname(source), path))
    if "://" in reference or name.startswith(("/", "../")):
        raise Unreadable(f"{source}: refers to {reference[:200]}, outside the trial's folder; not followed")
    return plain_name(name)


def add_referenced(files: Files, name: str) -> None:
    """Found by pattern, so that `discover` need not parse the file."""
    waiting = [name]
    while waiting and len(files.entries) <= MAX_FILES:
        source = waiting.pop()
        if files.size(source) > MAX_BYTES:
            continue
        with suppress(Unreadable):
            for reference in _REFERENCE.findall(files.head(source, MAX_BYTES)):
                with suppress(Unreadable, ValueError):
                    target = resolve(text(parsed(reference)), source)
                    folder = posixpath.dirname(f"{files.folder}/{target}")
                    if target not in files and os.path.realpath(folder) == folder:
                        files.add(target)
                        waiting.append(target)
