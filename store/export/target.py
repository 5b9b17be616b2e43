"""Where an export may be written. It appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from store.db.database import Store
from store.records import UserError


def check_target(store: Store, target: Path, *, folder: bool, force: bool) -> None:
    place = target.resolve()
    own = place.parent == store.path.parent and place.name.startswith(store.path.name + ".wal")
    if own or place.is_relative_to(store.inbox) or (place.exists() and place.samefile(store.path)):
        raise UserError(f"{target} belongs to the store. Name another place with -o.")
    if not place.exists():
        return
    if not (place.is_dir() if folder else place.is_file()):
        kind = "a folder" if folder else "an ordinary file"
        raise UserError(f"{target} is there already, and is not {kind}. Name another with -o.")
    if not force and (not folder or any(place.iterdir())):
        state = "is not empty" if folder else "is there already"
        raise UserError(f"{target} {state}. Name another with -o, or add --force to write over it.")


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A file to write, in a private folder that also has room for scratch files."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch = TemporaryDirectory(prefix=".stepgrid-", dir=target.parent)
    except OSError as error:
        raise UserError(f"Could not write in {target.parent}: {error.strerror}.") from error
    with scratch as folder:
        draft = Path(folder, "draft")
        yield draft
        draft.replace(target)
