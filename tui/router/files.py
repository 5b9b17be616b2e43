"""Router files, and the copies beside the store by which the reviewer knows of an evaluation."""

from pathlib import Path

from rules.analysis.router.model import Router
from store.db.database import Store
from store.queries.routers import lasting_name
from store.records import UserError

_LARGEST_MB = 50


def load_router(path: Path) -> Router:
    path = path.expanduser()
    if not path.is_file():
        raise UserError(f"There is no file {path}. `runner router fit` makes a router.")
    if path.stat().st_size > _LARGEST_MB * 2**20:
        raise UserError(f"{path} is over {_LARGEST_MB} MB, so it is no router.")
    return Router.parse(path.read_bytes(), str(path))


def shelf(store: Store, job_id: int) -> Path:
    """The folder of the routers that were evaluated on this experiment."""
    return Path(f"{store.path}.routers", lasting_name(store, job_id))
