"""A store is made or upgraded under another name, so that a crash or a full disk never leaves half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def new_draft(path: Path, folder: Path, name: str = "draft") -> Iterator[Path]:
    """A free name in `folder`. What the block leaves there replaces `path`, if the block ends well."""
    draft = folder / name
    _clear(draft)
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        _clear(draft)


@contextmanager
def copied_draft(path: Path, folder: Path) -> Iterator[Path]:
    """As `new_draft`, starting from a copy that the same people may use."""
    # Closing the file drops DuckDB's lock on it, so that comes last.
    with path.open("rb") as original, new_draft(path, folder) as draft:
        with draft.open("xb") as copy:
            shutil.copyfileobj(original, copy)
        status = path.stat()
        with suppress(PermissionError):
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
        shutil.copystat(path, draft)
        yield draft


def _clear(draft: Path) -> None:
    for file in draft.parent.glob(f"{draft.name}*"):
        file.unlink()
