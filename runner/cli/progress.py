"""Progress bars on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from runner.cli.output import console, say

if TYPE_CHECKING:
    from runner.batch.progress import Progress as BatchProgress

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


@contextmanager
def show_trials(progress: "BatchProgress") -> Iterator[None]:
    """Whatever a library prints meanwhile goes to stderr, so that stdout holds only data."""
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def row() -> Table:
        grid, line = Table.grid(padding=(0, 1)), progress.line()
        room = console(stderr=True).width - len(progress.title) - len(line) - 3
        bar = ProgressBar(progress.total, progress.outcomes.total(), width=min(room, 30))
        grid.add_row(progress.title, *[bar] * (room >= 8), line)
        return grid

    live = Live(console=console(stderr=True), get_renderable=row, transient=True, refresh_per_second=2)
    with redirect_stdout(sys.stderr), live if sys.stderr.isatty() else nullcontext():
        yield
