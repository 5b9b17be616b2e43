"""What a store file holds, as `schema.sql` and `views.sql` define it, and the making of a new one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import duckdb

from store.db.selection import sql_text

FORMAT_VERSION = 2

type Cursor = duckdb.DuckDBPyConnection


@dataclass(frozen=True, slots=True)
class Catalog:
    """The definitions in a database as DuckDB prints them, by `schema.name`."""

    tables: dict[str, str]
    views: dict[str, str]

    @classmethod
    def of(cls, cursor: Cursor, database: str) -> "Catalog":
        """This runs none of the database's views or macros."""

        def definitions(kind: str) -> dict[str, str]:
            rows = cursor.execute(
                f"select schema_name, {kind}_name, sql from system.main.duckdb_{kind}s() "
                f"where database_name = {sql_text(database)} and not internal"
            ).fetchall()
            return {f"{schema}.{name}": sql for schema, name, sql in rows}

        return cls(definitions("table"), definitions("view"))

    def includes(self, other: "Catalog") -> bool:
        return other.tables.items() <= self.tables.items() and other.views.items() <= self.views.items()


def script(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def table_statements() -> dict[str, str]:
    """Unlike the definitions that DuckDB prints, these say which columns are compressed."""
    statements = re.sub("--.*", "", script("schema.sql")).split(";")
    return {match[1]: sql for sql in statements if (match := re.search(r"create table (stored\.\w+)", sql))}


def append(
    cursor: Cursor, table: str, rows: Iterable[Sequence[object]], columns: list[str] | None = None
) -> None:
    appender = cursor.appender(f"stored.{table}", columns=columns)
    # The appender holds a copy of all that it has not flushed.
    for some in batched(rows, 2048):
        appender.append_rows(some)
        appender.flush()


def create_file(path: Path) -> None:
    with duckdb.connect() as connection:
        # DuckDB 1.4 clients cannot open a file in the default storage version.
        connection.execute(f"attach {sql_text(path)} as store (storage_version 'v1.4.0'); use store")
        connection.begin()
        connection.execute(script("schema.sql"))
        connection.execute(script("views.sql"))
        connection.execute(f"insert into stored.format values ({FORMAT_VERSION})")
        connection.execute("insert into stored.counters default values")
        connection.commit()
        connection.execute("checkpoint store")
    path.chmod(0o600)
