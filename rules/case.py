"""What a review starts from."""

from collections.abc import Collection
from typing import NamedTuple

from store.records import Review, Trial


class Case(NamedTuple):
    trial: Trial
    oracle_failed: bool = False
    """The reference solution was scored on this task version here, and never passed."""
    others_ran_tests: bool = False
    """This pass ran no test, and another trial of its task version did."""
    earlier: Review | None = None
    """Of the same trial. Its files are kept, and so are its answers to the `unchanged` rules."""
    unchanged: Collection[str] = ()
