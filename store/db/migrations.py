"""Bringing an older store to today's format, or showing it in that format where it cannot be written.

Tables are filled by column name, and views are made anew. So a new table, a new view, or a new column that is
nullable or has a default needs an edit to `schema.sql` or `views.sql` alone.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import duckdb
import msgspec
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from store.db.schema import FORMAT_VERSION, Catalog, Cursor, script, table_statements
from store.records import UserError

# Format 1 kept no settings. Where its verdicts show another pass threshold than 1, this one gives the same.
_IMPLIED_SETTINGS = """
    select json_object('pass_threshold', coalesce(
        min(reward) filter (outcome = 'passed'), nextafter(max(reward), 'infinity'::double)
    )) as json
    from {trials} where outcome in ('passed', 'failed') having bool_or((outcome = 'passed') <> (reward >= 1))
"""
# Format 1 had these in its views. They serve until the store can be written, and takes today's rules.
_FIRST_RULES = """
    select unnest(['one_shot', 'tool_hallucination', 'context_rot', 'false_claim', 'stopped_halfway',
        'harness_limit', 'environment']) as rule, 'tag' as family, unnest(range(7)) as rank,
        unnest(['model', 'model', 'model', 'model', 'model', 'harness', 'environment']) as owner
"""

MIGRATIONS: Mapping[int, Mapping[str, str]] = {
    2: {"settings": _IMPLIED_SETTINGS, "rules": _FIRST_RULES},
}
"""By format, in order: the tables whose rows change on the way to it.

Each query gives a table's rows from those of the format before, where `{trials}` stands for `stored.trials`.
"""

_TODAY = "today"
"""An empty database in memory, of today's format."""
STAND_IN = "stand_in"
_catalogs: dict[str, Catalog] = {}
"""Today's, by the scripts' text, since running them takes longer than most queries."""


def is_current(cursor: Cursor, path: Path) -> bool:
    """People may add tables and views of their own. Ours must be exactly as we define them."""
    catalog = Catalog.of(cursor, "store")
    if (scripts := _scripts()) not in _catalogs:
        _catalogs[scripts] = _kept_catalog(cursor, scripts)
    return _version(cursor, catalog, path) == FORMAT_VERSION and catalog.includes(_catalogs[scripts])


def upgrade(cursor: Cursor, path: Path) -> None:
    """Tables that stay as they are, and people's own, are not touched."""
    catalog, today = Catalog.of(cursor, "store"), _today(cursor)
    sources = _sources(cursor, catalog, path)
    changed = [
        table
        for table, definition in today.tables.items()
        if catalog.tables.get(table) != definition or sources[table] != f"store.{table}"
    ]
    selections = {table: _selection(cursor, table, sources.get(table)) for table in changed}
    cursor.execute("use store; begin")
    for view in today.views:
        cursor.execute(f"drop view if exists {view}")
    for table, selection in selections.items():
        cursor.execute(table_statements()[table].replace(table, f"{table}_next", 1))
        cursor.execute(f"insert into {table}_next {selection}")
    for table in changed:
        cursor.execute(f"drop table if exists {table}")
        cursor.execute(f"alter table {table}_next rename to {table.removeprefix('stored.')}")
    cursor.execute(script("views.sql"))
    cursor.execute(f"update stored.format set version = {FORMAT_VERSION}; commit; checkpoint store")


def make_stand_in(cursor: Cursor, path: Path) -> None:
    """Views in memory, which show the file's rows as an upgrade would leave them. They need no disk."""
    if _is_attached(cursor, STAND_IN):
        return
    sources = _sources(cursor, Catalog.of(cursor, "store"), path)
    selections = {table: _selection(cursor, table, sources.get(table)) for table in _today(cursor).tables}
    cursor.execute(f"attach ':memory:' as {STAND_IN}; use {STAND_IN}; create schema stored")
    for table, selection in selections.items():
        cursor.execute(f"create view {table} as {selection}")
    cursor.execute(script("views.sql"))


def _version(cursor: Cursor, catalog: Catalog, path: Path) -> int:
    rows = []
    views = {view.lower() for view in catalog.views}
    if "stored.format" in catalog.tables and not views & table_statements().keys():
        rows = cursor.execute("from store.stored.format").fetchall()
    version = rows[0][0] if rows else None
    if not isinstance(version, int) or version < 1:
        raise UserError(f"{path} is not a stepgrid store. Name another file with --db.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format {version}, and this stepgrid reads up to {FORMAT_VERSION}. Upgrade stepgrid."
        )
    return version


def _sources(cursor: Cursor, catalog: Catalog, path: Path) -> dict[str, str]:
    """Where the rows of each table come from, after every migration that the store has not had."""
    sources = {table: f"store.{table}" for table in catalog.tables if table.startswith("stored.")}
    for version in range(_version(cursor, catalog, path) + 1, FORMAT_VERSION + 1):
        before = {table.removeprefix("stored."): source for table, source in sources.items()}
        for table, query in MIGRATIONS[version].items():
            sources[f"stored.{table}"] = f"({query.format_map(before)})"
    return sources


def _selection(cursor: Cursor, table: str, source: str | None) -> str:
    """The rows of `source` in today's columns."""
    source = source or f"{_TODAY}.{table}"
    present = {row[0] for row in cursor.execute(f"describe from {source}").fetchall()}
    columns = [
        f'cast({f'"{name}"' if name in present else default or "null"} as {kind}) as "{name}"'
        for name, kind, _, _, default, _ in cursor.execute(f"describe {_TODAY}.{table}").fetchall()
    ]
    return f"select {', '.join(columns)} from {source}"


def _kept_catalog(cursor: Cursor, scripts: str) -> Catalog:
    """Today's, from the user's cache. Beside the store, a stranger could have forged it."""
    kept = (
        user_cache_path("stepgrid") / "catalogs" / xxh3_64_hexdigest((duckdb.__version__ + scripts).encode())
    )
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(kept.read_bytes(), type=Catalog)
    catalog = _today(cursor)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(msgspec.json.encode(catalog))
    return catalog


def _today(cursor: Cursor) -> Catalog:
    if not _is_attached(cursor, _TODAY):
        cursor.execute(f"attach ':memory:' as {_TODAY}; use {_TODAY}; begin")
        cursor.execute(f"{_scripts()}; commit; use memory")
    return Catalog.of(cursor, _TODAY)


def _scripts() -> str:
    return script("schema.sql") + script("views.sql")


def _is_attached(cursor: Cursor, database: str) -> bool:
    return (database,) in cursor.execute(
        "select database_name from system.main.duckdb_databases()"
    ).fetchall()
