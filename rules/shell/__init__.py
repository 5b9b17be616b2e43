"""Shell text read into simple commands. Nothing is ever run."""

from rules.shell.reader import parse
from rules.shell.script import Block, Command, Join, Nest, Redirect, Script
from rules.shell.words import Word

__all__ = ["Block", "Command", "Join", "Nest", "Redirect", "Script", "Word", "parse"]
