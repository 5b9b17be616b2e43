"""`runner tag`."""

from typing import Annotated

import typer

from runner.cli.option_values import given
from runner.cli.options import DEFAULT_DB, DbOption, Format, FormatOption, JobOption, OutcomeOption
from runner.cli.output import print_report, say

Pattern = Annotated[str | None, typer.Option(metavar="PATTERN")]


def tag(
    text: Annotated[
        str | None, typer.Argument(metavar="PATTERN", help="In any text of a step, or the verifier's output.")
    ] = None,
    command: Pattern = None,
    output: Pattern = None,
    tool: Pattern = None,
    arguments: Pattern = None,
    message: Pattern = None,
    reasoning: Pattern = None,
    source: Pattern = None,
    verifier: Pattern = None,
    sql: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="In place of patterns: gives trial_id, and maybe step."),
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="In place of patterns: one for `runner ask`.")
    ] = None,
    outcome: OutcomeOption = None,
    job: JobOption = None,
    keep: Annotated[
        str | None, typer.Option(metavar="TITLE", help="Add it to stepgrid.toml, to tag all trials.")
    ] = None,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Try a tag of your own, and keep it.

    Patterns are regular expressions (RE2), and must all match in the same step.
    """
    from rules.own_rules import name_for
    from runner.importing import catch_up, open_store
    from runner.importing.tag_tables import tag_of
    from runner.importing.tag_writer import add_tag
    from runner.reports.drafts import draft_report
    from store.db.selection import Selection
    from store.queries.names import find_jobs
    from store.queries.own_tags import try_draft

    table = given(
        command=command, output=output, tool=tool, arguments=arguments, message=message, reasoning=reasoning,
        source=source, verifier=verifier, text=text, sql=sql, question=question, outcome=outcome, title=keep,
    )  # fmt: skip
    draft = tag_of(table)
    store = open_store(db)
    if question:
        say("`runner ask -m MODEL` puts a kept question to a model.")
    else:
        tried = try_draft(store, draft, Selection(job_ids=tuple(find_jobs(store, job or ()))))
        print_report(draft_report(tried), format, recap=False)
    if keep:
        file = add_tag(store, name_for(keep), draft)
        catch_up(store)
        say(f"Kept {name_for(keep)} in {file}.")
    else:
        say("Nothing was kept. --keep TITLE keeps it.")
