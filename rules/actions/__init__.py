"""The action class of a call: discover, read, write, execute or other."""

from rules.actions.calls import classify
from rules.actions.commands import classify_command, classify_program, strongest

__all__ = ["classify", "classify_command", "classify_program", "strongest"]
