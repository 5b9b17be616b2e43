"""What happened: typed records, the readers that make them, and the DuckDB store."""
