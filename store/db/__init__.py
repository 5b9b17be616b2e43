"""The DuckDB file: its schema, its migrations and how processes share it."""
