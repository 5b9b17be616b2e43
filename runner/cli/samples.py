"""`runner samples`."""

from pathlib import Path
from typing import Annotated

import typer

from runner.bundled import copy_samples
from runner.cli.output import say


def samples(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")] = Path("samples"),
) -> None:
    """Copy the sample tasks, games and recorded job here."""
    copy_samples(folder.expanduser())
    say(f"Copied the samples. Try: runner batch {folder / 'tasks'} -a scripted")
