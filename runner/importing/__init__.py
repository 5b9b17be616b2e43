"""From files to the store: find, read, review, save."""

from runner.importing.importer import ImportResult, Problem, Progress, import_paths
from runner.importing.sync import catch_up, open_store
