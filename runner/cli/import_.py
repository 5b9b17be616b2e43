import gc
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, WindowOption
from runner.cli.output import print_json, print_rows, say
from store.records import UserError
from store.text import one_line


def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Folders or files, at any depth.")],
    context_window: WindowOption = None,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
) -> None:
    """Add job folders, trial folders, ATIF files and native logs to the store."""
    # An import makes millions of objects and next to no cycles.
    gc.disable()
    from runner.cli.progress import progress_bar
    from runner.importing import import_paths, open_store
    from store.readers.tree import exists

    if not any(map(exists, paths)):
        raise UserError(f"{', '.join(map(str, paths))}: no such file or folder.")
    store = open_store(db, create=True)
    with progress_bar("importing") as progress:
        account = import_paths(store, paths, context_window, progress)

    counts = {name: count for name, count in asdict(account).items() if name != "problems"}
    if format is Format.JSON:
        print_json(asdict(account))
    else:
        for problem in account.problems:
            say(f"problem: {one_line(problem.path, 1000)}: {one_line(problem.cause, 1000)}")
        counts["problems"] = len(account.problems)
        if format is Format.CSV:
            print_rows(list(counts), [list(counts.values())], format)
        else:
            print(", ".join(f"{count} {name}" for name, count in counts.items()))
    if not account.found:
        say("No trials there. A trial is a Harbor trial folder, an ATIF file or an agent's own log.")
