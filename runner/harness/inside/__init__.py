"""Programs that are copied into each task and run in its sandbox, on Python 3.9 and its own library."""
