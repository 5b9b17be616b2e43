"""What the writing and the reading of trials must agree on."""

from dataclasses import fields

from store.records import FileChange, Spent

PART_TABLES = ("steps", "calls", "files", "times", "tests", "findings", "clues", "messages", "forks")
TIME_COLUMNS = [field.name for field in fields(Spent)]
FILE_COLUMNS = [field.name for field in fields(FileChange)]
"""Also the order in which a step's recorded changes are kept, as JSON arrays."""
