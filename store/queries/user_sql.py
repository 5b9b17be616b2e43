"""A person's own query, which can read the store and do nothing else."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import duckdb

from store.db.database import Cursor, Store
from store.records import UserError

_MEMORY_MB = 4000
_ROWS_AT_ONCE = 256
_HELD_BYTES = 100 * 2**20
# A read-only attachment is not enough: some table functions write files, and could name the store's.
_SEAL = "set disabled_filesystems = 'LocalFileSystem'"

type Prepare = Callable[[Cursor, str], None]
"""Sets up the connection for this query."""


@dataclass(slots=True)
class QueryResult:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool


class UserQuery:
    def __init__(self, store: Store, sql: str, prepare: Prepare | None = None) -> None:
        self._path = store.path
        self._sql = sql
        self._prepare = prepare
        self._cursor: Cursor | None = None
        self._cancelled = False

    def run(self, limit: int = 1000) -> QueryResult:
        with self._executed() as (columns, cursor):
            rows = cursor.fetchmany(limit + 1)
        return QueryResult(columns, rows[:limit], len(rows) > limit)

    def stream(self) -> Iterator[Sequence[Any]]:
        """The columns' names, and then every row.

        Rows are held back up to a size, so that a pager left open on a usual result does not hold the store.
        """
        with self._executed() as (columns, cursor):
            held: list[Sequence[Any]] = [columns]
            size = 0
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                held += rows
                size += sum(map(_size, rows))
                if size > _HELD_BYTES:
                    yield from held
                    held, size = [], 0
        yield from held

    @contextmanager
    def _executed(self) -> Iterator[tuple[list[str], Cursor]]:
        try:
            # A connection of its own, since the seal cannot be taken off again.
            with Store(self._path, spill=False).reading(_MEMORY_MB) as self._cursor:
                # Stored times are UTC, and would be compared with now() as if they were local.
                self._cursor.execute(f"set timezone = 'UTC'; {_SEAL}")
                if self._prepare:
                    self._prepare(self._cursor, self._sql)
                if self._cancelled:
                    raise duckdb.InterruptException
                cursor = self._cursor.execute(_only_query(self._cursor, self._sql))
                yield _distinct([column[0] for column in cursor.description]), cursor
        except duckdb.InterruptException as error:
            raise UserError("The query was cancelled.") from error
        except duckdb.Error as error:
            raise UserError("\n".join(str(error).split("\n\n")[0].splitlines()[:2])) from error

    def cancel(self) -> None:
        self._cancelled = True
        if self._cursor:
            with suppress(duckdb.ConnectionException):  # It has just finished.
                self._cursor.interrupt()


def _size(value: object) -> int:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return sys.getsizeof(value) + sum(map(_size, parts))


def _only_query(cursor: Cursor, sql: str) -> str:
    statements = cursor.extract_statements(sql)
    if len(statements) != 1:
        raise UserError(f"Give one query; this text holds {len(statements)}.")
    # A PIVOT counts as several statements. As a subquery it can be nothing but a query.
    if statements[0].type == duckdb.StatementType.MULTI:
        return f"from (\n{statements[0].query.rstrip().rstrip(';')}\n)"
    if statements[0].type != duckdb.StatementType.SELECT:
        raise UserError(
            "Only queries run here. `runner label` corrects tags, and `runner export` writes files."
        )
    return sql


def _distinct(names: list[str]) -> list[str]:
    """A repeated name would lose a column in JSON."""
    columns: list[str] = []
    for name in names:
        unused = (f"{name}_{n}" if n else name for n in range(len(names)))
        columns.append(next(column for column in unused if column not in columns))
    return columns
