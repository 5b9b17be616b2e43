"""The parts of the summary that `--show` can name, in the order in which they are printed."""

from enum import StrEnum


class Section(StrEnum):
    RATES = "rates"
    GROUPS = "groups"
    TAGS = "tags"
    TASKS = "tasks"
    AUDIT = "audit"
    TIME = "time"
    HARNESS = "harness"
