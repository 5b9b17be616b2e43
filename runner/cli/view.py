"""runner view"""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, WindowOption
from runner.cli.output import say
from runner.logs import log_to
from store.records import UserError
from store.text import visible


def view(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Jobs, trials or files to import and follow."),
    ] = None,
    theme: Annotated[
        str, typer.Option(envvar="STEPGRID_THEME", metavar="NAME", help="dark, light or plain (no colour).")
    ] = "dark",
    context_window: WindowOption = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Open the reviewer. With PATH, import it, follow it as it grows, and start filtered to it."""
    roots = [path.expanduser().resolve() for path in paths or ()]
    if missing := [root for root in roots if not (os.path.lexists(root) or _in_a_file(root))]:
        raise UserError(f"{missing[0]}: no such file or folder.")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError(
            "The reviewer needs a terminal (over SSH, use ssh -t). `runner summary` prints without one."
        )

    # Textual reads this as it loads. At its own 60 frames a second, a key could wait 16 ms to be drawn.
    os.environ.setdefault("TEXTUAL_FPS", "240")
    # Workers must hand the interpreter back quickly, and a large grid's rows are no garbage to look through.
    sys.setswitchinterval(0.001)
    gc.set_threshold(50_000)
    gc.disable()  # Nor is anything that the imports make.
    from concurrent.futures import ThreadPoolExecutor

    from runner.background.processes import Processes
    from store.db.database import Store
    from tui.screens.grid.catalog import first_screen

    store, followed = Store(db, create=True), tuple(map(str, roots))
    # The first rows are read while Textual loads.
    early = ThreadPoolExecutor(1).submit(first_screen, store, followed)
    from tui.app import Reviewer
    from tui.theme import check_theme

    gc.freeze()
    gc.enable()
    check_theme(theme)
    with _log_off_screen(), closing(Processes(store.path, context_window)) as background:
        reviewer = Reviewer(store, background, followed, theme, early)
        reviewer.run()
    raise typer.Exit(reviewer.return_code or 0)


def _in_a_file(path: Path) -> bool:
    """As an archive's member is. The readers could say more, but would delay the first screen."""
    return any(map(os.path.isfile, path.parents))


@contextmanager
def _log_off_screen() -> Iterator[None]:
    """The reviewer draws on stderr, so what --verbose adds goes to a new, private file."""
    if not logging.getLogger(__name__).isEnabledFor(logging.DEBUG):
        yield
        return
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile("w", 1, "utf-8", prefix="stepgrid-", suffix=".log", delete=False) as file:
        log_to(lambda line: print(visible(line), file=file), logging.DEBUG)
        try:
            yield
        finally:
            log_to(say, logging.DEBUG)
            say(f"The log is in {file.name}")
