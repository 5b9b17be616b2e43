"""What a tool can be for. The settings name these roles too."""

from enum import StrEnum


class Tool(StrEnum):
    SHELL = "shell"
    EXECUTE = "execute"
    """Runs code that is not shell."""
    INPUT = "input"
    """Types into a program that is already running."""
    READ = "read"
    SEARCH = "search"
    WRITE = "write"
    EDIT = "edit"
    PATCH = "patch"
    FINISH = "finish"
    PLAN = "plan"
    WAIT = "wait"
    DELEGATE = "delegate"
    OTHER = "other"
    ACT = "act"
    """A move in a text game."""
    UNKNOWN = "unknown"
