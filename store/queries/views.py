"""The views that people can query."""

from store.database import Store


def view_columns(store: Store) -> dict[str, list[str]]:
    rows = store.query(
        """
        select table_name, list(column_name order by column_index) from duckdb_columns()
        where database_name = current_database() and schema_name = 'main' and not internal
        group by table_name order by table_name not in ('trials', 'steps', 'calls', 'tags'), table_name desc
        """
    )
    return dict(rows)
