"""A file of rows as a stream of UTF-8 JSON, however it is packed. None is ever held whole."""

import codecs
import glob
import io
import json
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, cast

from store.readers import compression, tree
from store.readers.files import Unreadable

_CHUNK = 2**20
_PARQUET_ROWS = 16
_open = threading.local()


def opened(path: str) -> IO[bytes]:
    if tree.source_of(path):
        return io.BytesIO(tree.read(path, 0, compression.MAX_BYTES))
    return Path(path).open("rb")


def chunks(path: str) -> Iterator[bytes]:
    """Raises Unreadable where the file breaks off."""
    try:
        yield from _parquet(path) if path.endswith(".parquet") else _text(path)
    except Unreadable:
        raise
    except Exception as error:
        raise Unreadable(compression.damage(error)) from error


def _text(path: str) -> Iterator[bytes]:
    with opened(path) as file:
        allowed = compression.allowed_unpacked(file.seek(0, os.SEEK_END))
        file.seek(0)
        parts = _blocks(cast(io.BufferedIOBase, compression.unpacking(file)))
        parts = chain([first := next(parts)], parts)
        if (encoding := json.detect_encoding(first)) != "utf-8":
            parts = (part.encode() for part in codecs.iterdecode(parts, encoding, "replace"))
        if b"\n" not in first and b"\r" in first:
            parts = (part.replace(b"\r", b"\n") for part in parts)
        for part in parts:
            if (allowed := allowed - len(part)) < 0:
                raise Unreadable("unpacked, it is past the limit for a file of its size")
            yield part


def _blocks(stream: io.BufferedIOBase) -> Iterator[bytes]:
    """A compressed file that is still being written breaks off. What came before the break counts."""
    block = bytearray()
    try:
        while part := stream.read1(_CHUNK):
            block += part
            if len(block) >= _CHUNK:
                yield bytes(block)
                block.clear()
    except EOFError:
        if b"\n" in block:
            yield bytes(block)
        raise
    yield bytes(block)


def _parquet(path: str) -> Iterator[bytes]:
    """One line of JSON a row."""
    import duckdb  # Import workers need it for nothing else.

    config = {"threads": 1, "autoinstall_known_extensions": False, "enable_external_file_cache": False}
    with duckdb.connect(config=config) as connection, ExitStack() as stack:  # type: ignore[arg-type]
        if tree.source_of(path):
            copy = stack.enter_context(NamedTemporaryFile(prefix="stepgrid-"))
            copy.write(opened(path).read())
            copy.flush()
            path = copy.name
        connection.execute(
            "select to_json(stepgrid_row) from read_parquet(?, hive_partitioning = false) stepgrid_row",
            [glob.escape(path)],
        )
        while rows := connection.fetchmany(_PARQUET_ROWS):
            yield "".join(f"{row}\n" for (row,) in rows).encode()


def read_at(path: str, start: int, length: int) -> bytes:
    """Rows are read in their order, so the stream stays open, and begins again only to go back."""
    key = path, tree.version(path)
    if getattr(_open, "key", None) != key or start < _open.start:
        _open.key, _open.chunks, _open.start, _open.buffer = key, chunks(path), 0, bytearray()
    buffer: bytearray = _open.buffer
    while True:
        passed = min(start - _open.start, len(buffer))
        del buffer[:passed]
        _open.start += passed
        if len(buffer) >= length or (chunk := next(_open.chunks, None)) is None:
            return bytes(buffer[:length])
        buffer += chunk
