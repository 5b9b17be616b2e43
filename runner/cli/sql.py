import sys
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.output import print_rows


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One query, or - to read it from stdin.")],
    db: DbOption = DEFAULT_DB,
    format: FormatOption = Format.TABLE,
) -> None:
    """Query the store, read-only.

    The views are trials, steps, calls, tags, labels, files, tests, verifiers, pairs and jobs.
    `describe trials` lists a view's columns.
    """
    from runner.importing import open_store
    from store.user_sql import UserQuery

    result = UserQuery(open_store(db), sys.stdin.read() if query == "-" else query).run()
    print_rows(result.columns, result.rows, format)
