"""Small synced files beside the store, for what must not be lost while the store cannot be written."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from store.database import Store


def post(store: Store, kind: str, content: object) -> Path:
    """Once this returns, the content survives a crash."""
    store.inbox.mkdir(mode=0o700, exist_ok=True)
    file = store.inbox / f"{uuid4()}.{kind}"
    draft = file.with_suffix(".part")
    try:
        with draft.open("w") as stream:
            json.dump(content, stream, default=str)
            stream.flush()
            os.fsync(stream.fileno())
        draft.rename(file)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(store.inbox, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
    return file


def waiting(store: Store, kind: str) -> dict[Path, Any]:
    """Each file's content. Delete a file only after its content is committed."""
    contents = {}
    for file in store.inbox.glob(f"*.{kind}"):
        with suppress(FileNotFoundError):  # Another process has just dealt with it.
            contents[file] = json.loads(file.read_bytes())
    return contents
