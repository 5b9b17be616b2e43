"""The views with their texts masked before a query can cut them, since half of a key is known to no detector.

DuckDB asks only for the columns and rows that the query uses.
"""

from itertools import pairwise
from pathlib import Path

import duckdb
from xxhash import xxh3_64_digest

from store.db.database import Cursor
from store.db.selection import sql_text
from store.export.tables import masked_cell
from store.records import UserError

# These hold only words of our own, and queries filter millions of rows by them.
_OUR_WORDS = {
    "action",
    "change",
    "family",
    "fidelity",
    "kind",
    "origin",
    "outcome",
    "role",
    "source",
    "status",
}
_DIGEST_BYTES = 8


def use_masked_views(clean_file: Path, cursor: Cursor, sql: str) -> None:
    """`clean_file` gathers the hashes of the texts that hold no secret, so that each is searched once."""
    [(database,)] = cursor.execute("select current_database()").fetchall()
    if _qualifiers(sql) & {"store", database}:
        raise UserError("Only the masked views can be read here. Name them alone, as in `from calls`.")
    known = clean_file.read_bytes()
    clean = {known[at : at + _DIGEST_BYTES] for at in range(0, len(known), _DIGEST_BYTES)}
    # Unbuffered, so that a query which runs out of time leaves its work to the next.
    log = clean_file.open("ab", buffering=0)

    def masked(column: str, text: str) -> str:
        if (digest := xxh3_64_digest(f"{column} {text}".encode())) in clean:
            return text
        if (hidden := str(masked_cell(column, text))) == text:
            clean.add(digest)
            log.write(digest)
        return hidden

    cursor.create_function("masked", masked)
    views = cursor.execute(
        """
        select table_name, list((column_name, data_type) order by column_index) from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and not internal group by 1
        """
    ).fetchall()
    cursor.execute("attach ':memory:' as masked; use masked")
    for view, columns in views:
        shown = ", ".join(_shown(*column) for column in columns)
        cursor.execute(f"create view {_quoted(view)} as select {shown} from {database}.main.{_quoted(view)}")


def _shown(column: str, kind: str) -> str:
    name = _quoted(column)
    is_text = kind == "VARCHAR" and column not in _OUR_WORDS
    return f"masked({sql_text(column)}, {name}) as {name}" if is_text else name


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _qualifiers(sql: str) -> set[str]:
    """The words that stand before a dot."""
    text = sql.encode()
    starts = [start for start, _ in duckdb.tokenize(sql)]
    words = (text[start:end] for start, end in pairwise(starts) if text.startswith(b".", end))
    return {word.decode().strip().strip('"').lower() for word in words}
