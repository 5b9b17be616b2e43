"""What a log format provides."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from store.readers.files import Files
from store.records import Trial


@dataclass(frozen=True, slots=True)
class LogFormat:
    mark: re.Pattern[str]
    """Found near the start or the end of such a file, and of no other."""
    names: re.Pattern[str]
    """Where Harbor keeps the log, from the trial's `agent` folder."""
    read: Callable[[Files, str, Trial], None]
    """Fills the trial from the named file, or raises Unreadable."""
    add_parts: Callable[[Files, str], None] = lambda files, name: None
    """Lists the other files that belong to a log which lies outside any trial folder."""
    read_ending: Callable[[str, Trial], None] | None = None
    """Takes why the run stopped from the log's two ends, which ATIF made from it has lost."""
