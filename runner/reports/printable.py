"""What a report hands to the command that prints it."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tui.reports.blocks import Block


class Printable(NamedTuple):
    """One result in each of its forms. Only the form that is asked for gets built."""

    page: Callable[[], Iterable[Block]]
    json: Callable[[], object]
    rows: Callable[[], tuple[Sequence[str], Iterable[Sequence[object]]]]
    """The names of the columns, and the rows."""
    notes: Sequence[str] = ()
    objections: Sequence[str] = ()
    """Why it would fail a gate."""
