"""`runner doctor`."""

from dataclasses import astuple, fields
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, ApiKeyName, BaseUrl, DbOption, Format, FormatOption
from runner.cli.output import print_rows
from store.text import one_line


def doctor(
    backend: Annotated[
        str | None,
        typer.Option(
            "-e", "--env", metavar="NAME", help="Try this sandbox alone. Default: $STEPGRID_SANDBOX."
        ),
    ] = None,
    base_url: BaseUrl = None,
    api_key_name: ApiKeyName = None,
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say what is available here, and how to get the rest.

    Looks at the sandboxes, the model server that you name, the extras and the store. It changes nothing.
    """
    from runner.doctor import Component, examine

    checks = examine(backend, base_url, api_key_name, db)
    if format is not Format.TABLE:
        print_rows([field.name for field in fields(Component)], map(astuple, checks), format)
    else:
        # A table would cut the cures short, and they are commands to copy.
        for check in checks:
            print(f"{check.part:<15}{check.status:<12}{one_line(check.detail, 1000)}", flush=True)
