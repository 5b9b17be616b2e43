"""The format of a store file, and the making of a new one."""

from pathlib import Path

import duckdb

from store.records import UserError
from store.selection import sql_text

FORMAT_VERSION = 1


def create_file(path: Path, draft: Path) -> None:
    """Build the store under another name first, so that a crash never leaves half of one."""
    for leftover in (draft, draft.with_suffix(".wal")):
        leftover.unlink(missing_ok=True)
    try:
        with duckdb.connect() as connection:
            # DuckDB 1.4 clients cannot open a file in the default storage version.
            connection.execute(f"attach {sql_text(draft)} as store (storage_version 'v1.4.0'); use store")
            connection.begin()
            for script in ("schema.sql", "views.sql"):
                connection.execute(Path(__file__).with_name(script).read_text(encoding="utf-8"))
            connection.execute(f"insert into stored.format values ({FORMAT_VERSION})")
            connection.commit()
            connection.execute("checkpoint store")
    except (duckdb.OperationalError, duckdb.FatalException) as error:
        raise UserError(f"Could not create {path}: {error}") from error
    draft.chmod(0o600)
    draft.replace(path)
