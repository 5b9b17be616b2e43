"""Imports that were asked for while the store was held.

They are kept in the user's own folder. Beside the store, they would let whoever sent it name folders to read.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from hashlib import sha256
from os import fsencode
from pathlib import Path

from platformdirs import user_state_path

from store.db import inbox
from store.db.database import Store


@dataclass(slots=True)
class Request:
    paths: list[str]
    context_window: int | None


def postpone(store: Store, request: Request) -> None:
    if request not in _waiting(store).values():
        inbox.post(_folder(store), "import", asdict(request))


def postponed(store: Store) -> Iterator[Request]:
    """A request is forgotten only when the next is asked for, so that one which fails is tried again."""
    for file, request in _waiting(store).items():
        yield request
        file.unlink(missing_ok=True)


def _waiting(store: Store) -> dict[Path, Request]:
    return inbox.waiting(_folder(store), "import", lambda text: Request(**json.loads(text)))


def _folder(store: Store) -> Path:
    return user_state_path("stepgrid") / "imports" / sha256(fsencode(store.path)).hexdigest()[:16]
