import sys
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption
from runner.cli.output import print_rows
from runner.files import utf8_text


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
    from store.queries.user_sql import UserQuery
    from tui.reports.groups import prepare_query

    if query == "-":
        query = utf8_text(sys.stdin.buffer.read(), "The query")
    store = open_store(db)
    prepare_query(store, query)
    rows = UserQuery(store, query).stream()
    print_rows(next(rows), rows, format)
