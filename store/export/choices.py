"""What can be exported. Apart from the rest, so that `--help` need not load DuckDB."""

from enum import StrEnum


class ExportFormat(StrEnum):
    ATIF = "atif"
    CSV = "csv"
    PARQUET = "parquet"


class View(StrEnum):
    TRIALS = "trials"
    STEPS = "steps"
    CALLS = "calls"
    TAGS = "tags"
    LABELS = "labels"
    FILES = "files"
    TESTS = "tests"
    VERIFIERS = "verifiers"
    PAIRS = "pairs"
