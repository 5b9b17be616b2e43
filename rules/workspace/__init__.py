"""The files of a trial at any step, as far as its trajectory reveals them."""

from rules.workspace.diffs import FileDiff, difference, step_diffs
from rules.workspace.rebuilding import reconstruct
from rules.workspace.views import TreeRow, blind_spot, files_at, tree

__all__ = ["FileDiff", "TreeRow", "blind_spot", "difference", "files_at", "reconstruct", "step_diffs", "tree"]
