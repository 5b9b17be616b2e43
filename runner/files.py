"""Reading the user's text files, and writing files that a reader never sees half of."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from uuid import uuid4

from store.records import UserError
from store.sidecar import SIDECAR, Sidecar


def utf8_text(content: bytes, name: object) -> str:
    """Without a byte order mark, and with Unix's line endings."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A sandbox can write in some of these folders. A new, unguessable name cannot be a link that it planted.
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value, indent=1).encode() + b"\n")


def write_sidecar(folder: Path, sidecar: Sidecar) -> None:
    write_json(folder / SIDECAR, asdict(sidecar))
