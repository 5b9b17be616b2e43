"""The DuckDB file. It is attached for each operation and never held, so that others can use it too."""

import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from store.records import UserError
from store.schema import FORMAT_VERSION, create_file
from store.selection import sql_text
from store.turns import turn

type Cursor = duckdb.DuckDBPyConnection

MEMORY_MB = 200
_PATIENCE_S = 60.0
_OUTSIDER_PATIENCE_S = 1.5
_HOLDER = re.compile(r"held in (.+?) \(PID (\d+)\)")


class StoreBusy(UserError):
    """Another program holds the file."""


class Store:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path.expanduser().resolve()
        self.inbox = self.path.with_name(self.path.name + ".inbox")
        """A private folder for the lock files, and for what waits while the store is held."""
        self._wal = self.path.with_name(self.path.name + ".wal")
        self._guard = threading.Lock()
        self._connection: Cursor | None = None
        self._users = 0
        self._checked = False
        if self.path.is_dir():
            raise UserError(f"{path} is a folder. --db names a file, such as {path / 'stepgrid.duckdb'}.")
        if self._missing():
            if not create:
                raise UserError(
                    f"There is no store at {path}. `runner import PATH` makes one; --db names another."
                )
            self._create()

    def query(self, sql: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        with self.reading() as cursor:
            return cursor.execute(sql, params).fetchall()

    def reading(self, memory_mb: int = MEMORY_MB) -> AbstractContextManager[Cursor]:
        return self._session(write=False, patience=_PATIENCE_S, memory_mb=memory_mb)

    @contextmanager
    def writing(self, patience: float = _PATIENCE_S, memory_mb: int = MEMORY_MB) -> Iterator[Cursor]:
        """One transaction."""
        try:
            with self._session(write=True, patience=patience, memory_mb=memory_mb) as cursor:
                # DuckDB would make its log readable by all.
                self._wal.touch(mode=self.path.stat().st_mode & 0o777)
                cursor.begin()
                yield cursor
                cursor.commit()
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            raise UserError(f"Could not write to {self.path}: {first_line(error)}") from error

    def _missing(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def _create(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.inbox.mkdir(mode=0o700, exist_ok=True)
        with turn(self.inbox, write=True, patience=_PATIENCE_S) as seated:
            if seated and self._missing():
                # A log left by a deleted store must not be replayed into the new one.
                self._wal.unlink(missing_ok=True)
                create_file(self.path, draft=self.inbox / "draft")

    @contextmanager
    def _session(self, *, write: bool, patience: float, memory_mb: int) -> Iterator[Cursor]:
        give_up = time.monotonic() + min(patience, _OUTSIDER_PATIENCE_S)
        while True:
            with turn(self.inbox, write=write, patience=patience) as seated:
                if not seated:
                    raise StoreBusy(f"{self.path.name} is held by a slow query in another stepgrid command.")
                try:
                    cursor = self._attach(write, memory_mb)
                except StoreBusy:
                    if time.monotonic() >= give_up:
                        raise
                else:
                    try:
                        cursor.execute("use store")
                        self._check_format(cursor)
                        yield cursor
                        return
                    finally:
                        self._detach(cursor)
            time.sleep(0.1)

    def _attach(self, write: bool, memory_mb: int) -> Cursor:
        with self._guard:
            connection = self._connection = self._connection or self._connect()
            if not self._users or memory_mb > MEMORY_MB:
                connection.execute(f"set memory_limit = '{memory_mb}MB'")
            if not self._users:
                if self._missing():
                    raise UserError(f"The store {self.path} is gone.")
                # A write is small enough that more threads cost more than they save.
                connection.execute("set threads = 1" if write else "reset threads")
                mode = "row_group_size 16384" if write else "read_only"
                try:
                    connection.execute(f"attach {sql_text(self.path)} as store (type duckdb, {mode})")
                except duckdb.Error as error:
                    raise self._refusal(error) from error
            self._users += 1
            return connection.cursor()

    def _detach(self, cursor: Cursor) -> None:
        with self._guard:
            cursor.close()
            self._users -= 1
            if not self._users and self._connection:
                try:
                    self._connection.execute("detach store")
                except duckdb.Error:
                    # A checkpoint failed, as on a full disk. What was committed is safe in the log.
                    with suppress(duckdb.Error):
                        self._connection.close()
                    self._connection = None

    def _connect(self) -> Cursor:
        return duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                # Merging more row groups at a checkpoint held the lock for over a minute.
                "max_vacuum_tasks": 1,
                # Each write ends in a checkpoint anyway, so a large one need not go through the log first.
                "checkpoint_threshold": "1MB",
                "temp_directory": str(self.inbox / f"spill-{os.getpid()}"),
            }
        )

    def _refusal(self, error: duckdb.Error) -> UserError:
        if "Could not set lock" not in str(error):
            return UserError(f"Could not open the store {self.path}: {first_line(error)}")
        holder = _HOLDER.search(str(error))
        name = f"{Path(holder[1]).name} (PID {holder[2]})" if holder else "another program"
        return StoreBusy(f"{self.path.name} is held by {name}. Close the file there.")

    def _check_format(self, cursor: Cursor) -> None:
        if self._checked:
            return
        try:
            [(version,)] = cursor.execute("select version from stored.format").fetchall()
        except (duckdb.CatalogException, duckdb.BinderException):
            raise UserError(f"{self.path} is not a stepgrid store. Name another file with --db.") from None
        if version > FORMAT_VERSION:
            raise UserError(
                f"{self.path} has format {version}, and this stepgrid reads up to {FORMAT_VERSION}. "
                "Upgrade stepgrid."
            )
        self._checked = True


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
