"""atif-make, kept from the trial's folder: left alone it would open neighbouring files and follow links."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from store.readers.files import Unreadable
from store.readers.values import Json, count, mapping, parsed

LAST_LINES = 20
"""Why a run stopped stands among this many."""


def convert(name: str, lines: list[Json], kind: str) -> Json:
    """The lines of the log `name` as ATIF. `kind` is atif-make's name for the format."""
    import atif_make  # Slow to load, and few imports need it.

    with TemporaryDirectory(prefix="stepgrid-") as folder:
        copy = Path(folder, "log.jsonl")
        copy.write_text("\n".join(map(json.dumps, lines)))
        try:
            document: Json = atif_make.convert(copy, kind)[0].to_dict()
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            raise Unreadable(f"{name}: not a usable log ({error})") from error
    return document


def last_lines(edges: str) -> list[Json]:
    """The objects at the end of a log that is not read whole."""
    found = (parsed(line) for line in edges.rsplit("\n", LAST_LINES)[-LAST_LINES:] if line.startswith("{"))
    return [line for line in found if isinstance(line, dict)]


def mend_usage(holder: object, key: str) -> None:
    """The library would give up the whole log over one count that is no number."""
    if isinstance(holder, dict) and (usage := holder.get(key)):
        holder[key] = {name: count(value) for name, value in mapping(usage).items()}
