"""The DuckDB file. It is attached for each operation and never held, so that others can use it too."""

import re
import resource
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from store.db import migrations
from store.db.drafts import copied_draft, new_draft
from store.db.locking import turn
from store.db.schema import Cursor, create_file
from store.db.selection import sql_text
from store.records import UserError

__all__ = ["MEMORY_MB", "Cursor", "Store", "StoreBusy", "Unwritable", "first_line"]

MEMORY_MB = 200
_UPGRADE_MEMORY_MB = 2000
_WRITE_MODE = "row_group_size 16384"
_THREADED_BYTES = 16 * 2**20
_PATIENCE_S = 60.0
_OUTSIDER_PATIENCE_S = 1.5
_HOLDER = re.compile(r"held in (.+?) \(PID (\d+)\)")
_FORBIDDEN = re.compile("Permission Error|configuration has been locked")


class StoreBusy(UserError):
    """Another program holds the file."""


class Unwritable(UserError):
    """The disk is full, or the file may only be read."""


class _Burst(threading.local):
    """What one thread keeps between the queries of a `Store.burst`."""

    session: ExitStack | None = None
    cursor: Cursor | None = None

    def let_go(self) -> None:
        if self.session:
            self.cursor = None
            self.session.close()


class Store:
    def __init__(self, path: Path, *, create: bool = False, spill: bool = True) -> None:
        """With `spill`, a query that outgrows its memory goes on in files in the inbox."""
        self.path = path.expanduser().resolve()
        self.inbox = self.path.with_name(self.path.name + ".inbox")
        """A private folder for the lock files, and for what waits while the store is held."""
        self._wal = self.path.with_name(self.path.name + ".wal")
        # Nobody can plant a link under a name that they cannot foresee.
        self._spill = str(self.inbox / f"spill-{uuid4()}") if spill else ""
        self._guard = threading.Lock()
        self._connection: Cursor | None = None
        self._settings: dict[str, str] = {}
        self._users = 0
        self._burst = _Burst()
        self._current = False
        """The file is known to have today's tables and views."""
        self._upgrade_failed = False
        if self.path.is_dir():
            raise UserError(f"{path} is a folder. --db names a file, such as {path / 'stepgrid.duckdb'}.")
        self._refuse_links()
        if self._missing():
            if not create:
                raise UserError(
                    f"There is no store at {path}. `runner import PATH` makes one; --db names another."
                )
            self._create()

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process opens the file for itself."""
        return Store, (self.path,)

    def query(self, sql: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        with ExitStack() as alone:
            cursor = self._burst.cursor or (self._burst.session or alone).enter_context(self.reading())
            if self._burst.session:
                self._burst.cursor = cursor
            return cursor.execute(sql, params).fetchall()

    @contextmanager
    def burst(self) -> Iterator[None]:
        """Calls of `query` share one attachment, which costs more than a small query does.

        Writers wait meanwhile, so nothing slow belongs inside. It may write, through this object.
        """
        self._burst.let_go()
        with ExitStack() as self._burst.session:
            try:
                yield
            finally:
                self._burst.session = self._burst.cursor = None

    @contextmanager
    def reading(self, memory_mb: int = MEMORY_MB) -> Iterator[Cursor]:
        """An older store is upgraded first. Where that cannot be done now, it is read as if it had been."""
        while True:
            with self._session(write=False, patience=_PATIENCE_S, memory_mb=memory_mb) as cursor:
                if database := self._readable(cursor):
                    cursor.execute(f"use {database}")
                    yield cursor
                    return
            try:
                self._upgrade(_OUTSIDER_PATIENCE_S)
            except (StoreBusy, Unwritable):
                self._upgrade_failed = True

    @contextmanager
    def writing(self, patience: float = _PATIENCE_S, memory_mb: int = MEMORY_MB) -> Iterator[Cursor]:
        """One transaction."""
        if not self._current:
            self._upgrade(patience)
        with self._writable(patience, memory_mb) as cursor:
            cursor.execute("use store")
            cursor.begin()
            yield cursor
            cursor.commit()

    def _readable(self, cursor: Cursor) -> str | None:
        """The database to read from. None if an upgrade should be tried first."""
        with self._guard:
            self._current = self._current or migrations.is_current(cursor, self.path)
            if self._current:
                return "store"
            if not self._upgrade_failed:
                return None
            migrations.make_stand_in(cursor, self.path)
            return migrations.STAND_IN

    def _upgrade(self, patience: float) -> None:
        with self._writable(patience, MEMORY_MB) as cursor:
            if not migrations.is_current(cursor, self.path):
                cursor.execute("checkpoint store")
                with copied_draft(self.path, self.inbox) as draft, self._connect(draft) as connection:
                    connection.execute(f"set memory_limit = '{_UPGRADE_MEMORY_MB}MB'")
                    connection.execute(f"attach {sql_text(draft)} as store (type duckdb, {_WRITE_MODE})")
                    migrations.upgrade(connection, self.path)
        self._current = True

    @contextmanager
    def _writable(self, patience: float, memory_mb: int) -> Iterator[Cursor]:
        with self._explained(), self._session(write=True, patience=patience, memory_mb=memory_mb) as cursor:
            # DuckDB would make its log readable by all.
            self._wal.touch(mode=self.path.stat().st_mode & 0o777)
            yield cursor

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.OperationalError, duckdb.FatalException, OSError) as error:
            raise Unwritable(f"Could not write to {self.path}: {first_line(error)}") from error

    def _missing(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def _refuse_links(self) -> None:
        """A stranger's store can arrive with links under the names that we write to."""
        for file in (self.inbox, *_logs(self.path)):
            if file.is_symlink() or file.is_fifo():
                raise UserError(f"{file} is a link or a pipe, which a store never writes through. Delete it.")

    def _create(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.inbox.mkdir(mode=0o700, exist_ok=True)
        with turn(self.inbox, write=True, patience=_PATIENCE_S) as seated:
            if seated and self._missing():
                # A log left by a deleted store must not be replayed into the new one.
                self._wal.unlink(missing_ok=True)
                with self._explained(), new_draft(self.path, self.inbox) as draft:
                    create_file(draft)

    @contextmanager
    def _session(self, *, write: bool, patience: float, memory_mb: int) -> Iterator[Cursor]:
        self._burst.let_go()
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
                        yield cursor
                        return
                    except (duckdb.PermissionException, duckdb.InvalidInputException) as error:
                        if not _FORBIDDEN.search(str(error)):
                            raise
                        raise UserError(
                            "A query here sees the store alone. For other files, use a duckdb client."
                        ) from error
                    finally:
                        self._detach(cursor)
            time.sleep(0.1)

    def _attach(self, write: bool, memory_mb: int) -> Cursor:
        with self._guard:
            if not self._connection:
                self._connection, self._settings = self._connect(self.path), {}
            connection = self._connection
            if not self._users or memory_mb > MEMORY_MB:
                self._set(connection, "memory", f"set memory_limit = '{memory_mb}MB'")
            if not self._users:
                if self._missing():
                    raise UserError(f"The store {self.path} is gone.")
                size = self.path.stat().st_size
                # DuckDB rewrites blocks in place, and one that the limit cut short would ruin the file.
                if write and 0 <= resource.getrlimit(resource.RLIMIT_FSIZE)[0] < size:
                    raise Unwritable(f"Could not write to {self.path}: it is too large for `ulimit -f`.")
                # For a write, and in a small store, more threads cost more than they save.
                alone = write or size < _THREADED_BYTES
                self._set(connection, "threads", "set threads = 1" if alone else "reset threads")
                mode = _WRITE_MODE if write else "read_only"
                try:
                    connection.execute(f"attach {sql_text(self.path)} as store (type duckdb, {mode})")
                except duckdb.Error as error:
                    raise self._refusal(error, write) from error
            self._users += 1
            return connection.cursor()

    def _set(self, connection: Cursor, name: str, statement: str) -> None:
        if self._settings.get(name) != statement:
            connection.execute(statement)
            self._settings[name] = statement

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

    def _connect(self, file: Path) -> Cursor:
        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                # Merging more row groups at a checkpoint held the lock for over a minute.
                "max_vacuum_tasks": 1,
                # Each write ends in a checkpoint anyway, so a large one need not go through the log first.
                "checkpoint_threshold": "1MB",
                "temp_directory": self._spill,
            }
        )
        # A store may be a stranger's, whose views and macros would read and write any file that we can.
        # The lock is for enable_profiling(), which writes a file even without external access.
        connection.execute(
            f"""
            set allowed_paths = [{", ".join(map(sql_text, (file, *_logs(file))))}];
            set allowed_configs = ['memory_limit', 'threads', 'timezone', 'disabled_filesystems'];
            set enable_external_access = false;
            set lock_configuration = true
            """
        )
        return connection

    def _refusal(self, error: duckdb.Error, write: bool) -> UserError:
        if "Could not set lock" not in str(error):
            if write:
                return Unwritable(f"Could not write to {self.path}: {first_line(error)}")
            return UserError(f"Could not open the store {self.path}: {first_line(error)}")
        holder = _HOLDER.search(str(error))
        name = f"{Path(holder[1]).name} (PID {holder[2]})" if holder else "another program"
        return StoreBusy(f"{self.path.name} is held by {name}. Close the file there.")


def _logs(file: Path) -> list[Path]:
    return [Path(f"{file}.wal{suffix}") for suffix in ("", ".checkpoint", ".recovery")]


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
