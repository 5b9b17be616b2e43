"""Small synced files, for what must not be lost while the store cannot be written."""

import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from store.db.drafts import new_draft
from store.text import one_line

_log = logging.getLogger(__name__)


def post(folder: Path, kind: str, content: object) -> Path:
    """Once this returns, the content survives a crash."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = folder / f"{uuid4()}.{kind}"
    with new_draft(file, folder, f"{file.stem}.part") as draft:
        draft.write_text(json.dumps(content, default=str))
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    return file


def waiting[T](folder: Path, kind: str, read: Callable[[bytes], T]) -> dict[Path, T]:
    """Each file's content. Delete a file only after its content is committed.

    A file on which `read` raises ValueError is set aside, so that it cannot hold up the others.
    """
    contents = {}
    for file in sorted(folder.glob(f"*.{kind}")):
        try:
            if file.is_symlink() or not file.is_file():
                continue
            contents[file] = read(file.read_bytes())
        except FileNotFoundError:
            pass  # Another process has just dealt with it.
        except (ValueError, RecursionError, OSError) as error:
            with suppress(OSError):
                file = file.rename(f"{file}.damaged")
            _log.warning("problem: %s", one_line(f"{file} could not be read, and was left out: {error}", 600))
    return contents
