"""The views that people can query."""

from store.db.database import Store

_FIRST = ["trials", "steps", "calls", "tags", "findings", "labels", "files", "pairs"]


def view_columns(store: Store) -> dict[str, list[str]]:
    """The most used views come first."""
    rows = store.query(
        """
        select table_name, list(column_name order by column_index) from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and not internal
        group by table_name order by list_position(?, table_name) nulls last, table_name
        """,
        [_FIRST],
    )
    return dict(rows)
