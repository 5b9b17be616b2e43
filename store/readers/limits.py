"""Shared by files on disk and in archives."""

MAX_BYTES = 100_000_000
"""Of one trial's JSON and logs, unpacked."""
