"""A progress bar on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from runner.cli.output import console, say

_LINES_IN_A_LOG = 10


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). Without a terminal, a long task prints a few plain lines."""
    if not sys.stderr.isatty():
        shown = 0

        def log(done: int, total: int) -> None:
            nonlocal shown
            if done < total and done - shown >= total / _LINES_IN_A_LOG:
                say(f"{title}: {(shown := done)} of {total}")

        yield log
        return

    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
