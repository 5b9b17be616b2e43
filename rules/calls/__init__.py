"""The action class of a call: discover, read, write, execute or other."""

from rules.calls.actions import classify
from rules.calls.commands import classify_command, classify_program, strongest

__all__ = ["classify", "classify_command", "classify_program", "strongest"]
