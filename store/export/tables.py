"""One view as CSV or Parquet, a few trials at a time, with the store free in between."""

import glob
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import duckdb

from store.db.database import Store, first_line
from store.db.selection import among, sql_text
from store.export.choices import View
from store.export.masking import mask_all
from store.records import UserError

_JSON_COLUMNS = ("arguments", "setup")
_ORDER = {
    View.STEPS: "step",
    View.CALLS: "step, position",
    View.TAGS: "tag",
    View.LABELS: "created_at",
    View.FILES: "step, path",
    View.TESTS: "name",
}
_LONG_TEXTS = (View.STEPS, View.CALLS, View.FILES, View.TESTS, View.VERIFIERS)


@dataclass(slots=True)
class ViewExport:
    store: Store
    view: View
    trial_ids: Sequence[int]
    masked: bool = True
    count: int = 0
    """The rows given out so far."""

    def columns(self) -> dict[str, str]:
        """Each name with its SQL type."""
        return {name: kind for name, kind, *_ in self.store.query(f"describe {self.view}")}

    def rows(self) -> Iterator[Sequence[object]]:
        names = list(self.columns())
        key = "treated_id" if self.view is View.PAIRS else "trial_id"
        order = f"{key}, {_ORDER.get(self.view, key)}"
        for ids in batched(self.trial_ids, 100 if self.view in _LONG_TEXTS else 5000):
            for row in self.store.query(f"from {self.view} where {among(key, ids)} order by {order}"):
                self.count += 1
                yield list(map(masked_cell, names, row)) if self.masked else row


def masked_cell(column: str, value: object) -> object:
    """JSON text is masked value by value, so that it stays JSON."""
    if column in _JSON_COLUMNS and isinstance(value, str):
        plain = json.loads(value)
        return value if (hidden := mask_all(plain)) == plain else json.dumps(hidden, ensure_ascii=False)
    return mask_all(value)


def write_parquet(table: ViewExport, file: Path) -> None:
    """`file` lies in a scratch folder. The rows go through a file there, so that memory stays flat."""
    columns, spool, longest = table.columns(), file.with_name("rows.jsonl"), 2**24
    with spool.open("wb") as lines:
        for row in table.rows():
            line = json.dumps(dict(zip(columns, row, strict=True)), default=str, ensure_ascii=False)
            longest = max(longest, lines.write(line.encode() + b"\n"))
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
        try:
            connection.execute(
                f"""
                copy (
                    from read_json($1, columns = $2, maximum_object_size = $3,
                        format = 'newline_delimited', hive_partitioning = false)
                ) to {sql_text(file)} (format parquet, compression zstd, row_group_size 8192)
                """,
                [glob.escape(str(spool)), columns, longest],
            )
        except duckdb.IOException as error:
            raise UserError(f"Could not write the Parquet file: {first_line(error)}") from error
