"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


DEFAULT_DB = Path("stepgrid.duckdb")

DbOption = Annotated[Path, typer.Option("--db", envvar="STEPGRID_DB", metavar="FILE", help="The store.")]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
TrialArgument = Annotated[
    str, typer.Argument(metavar="TRIAL", help="A trial's id, its path or a unique start of its name.")
]
JobOption = Annotated[
    list[str] | None, typer.Option("--job", metavar="JOB", help="Only this job: its name, id or folder.")
]
