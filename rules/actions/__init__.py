"""The action class of a call: discover, read, write, execute or other."""

from rules.actions.calls import classify, strongest
from rules.actions.commands import classify_command, classify_program

__all__ = ["classify", "classify_command", "classify_program", "strongest"]
