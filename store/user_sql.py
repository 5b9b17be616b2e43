"""A person's own query, which can read the store and do nothing else."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import duckdb

from store.database import Cursor, Store
from store.records import UserError

_MEMORY_MB = 4000
# A read-only attachment is not enough: some table functions write files, and could name the store's.
_SEAL = "set disabled_filesystems = 'LocalFileSystem'"


@dataclass(slots=True)
class Result:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool


class UserQuery:
    def __init__(self, store: Store, sql: str) -> None:
        self._path = store.path
        self._sql = sql
        self._cursor: Cursor | None = None
        self._cancelled = False

    def run(self, limit: int | None = None) -> Result:
        try:
            # A connection of its own, since the seal cannot be taken off again.
            with Store(self._path, spill=False).reading(_MEMORY_MB) as self._cursor:
                # Stored times are UTC, and would be compared with now() as if they were local.
                self._cursor.execute(f"set timezone = 'UTC'; {_SEAL}")
                if self._cancelled:
                    raise duckdb.InterruptException
                cursor = self._cursor.execute(_only_query(self._cursor, self._sql))
                columns = _distinct([column[0] for column in cursor.description])
                rows = cursor.fetchall() if limit is None else cursor.fetchmany(limit + 1)
        except duckdb.InterruptException as error:
            raise UserError("The query was cancelled.") from error
        except duckdb.Error as error:
            raise UserError("\n".join(str(error).split("\n\n")[0].splitlines()[:2])) from error
        return Result(columns, rows[:limit], limit is not None and len(rows) > limit)

    def cancel(self) -> None:
        self._cancelled = True
        if self._cursor:
            with suppress(duckdb.ConnectionException):  # It has just finished.
                self._cursor.interrupt()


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
