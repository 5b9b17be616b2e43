"""From files to the store: find, read, review, save."""

from runner.importing.account import Account, Problem, Progress
from runner.importing.catching_up import catch_up, open_store
from runner.importing.importer import import_paths

__all__ = ["Account", "Problem", "Progress", "catch_up", "import_paths", "open_store"]
