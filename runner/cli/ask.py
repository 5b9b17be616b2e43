"""`runner ask`."""

from typing import Annotated

import typer

from runner.cli.option_values import price_of
from runner.cli.options import (
    DEFAULT_DB,
    ApiKeyName,
    BaseUrl,
    DbOption,
    Format,
    FormatOption,
    JobOption,
    OutcomeOption,
    Price,
    TagOption,
    TaskOption,
    TrialOption,
    selection_of,
)
from runner.cli.output import print_report
from store.records import UserError


def ask(
    model: Annotated[str, typer.Option("--model", "-m", metavar="MODEL", help="Who answers.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="TAG", help="Tags that have a question. Default: all.", show_default=False),
    ] = None,
    job: JobOption = None,
    trial: TrialOption = None,
    outcome: OutcomeOption = None,
    tag: TagOption = None,
    task: TaskOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Give the tokens and cost; send no trial.")
    ] = False,
    base_url: BaseUrl = None,
    api_key_name: ApiKeyName = None,
    context_window: Annotated[
        int | None,
        typer.Option(min=1000, metavar="N", help="Shorten runs to N tokens. Default: the model's window."),
    ] = None,
    price: Price = None,
    max_cost: Annotated[
        float | None, typer.Option(min=0, metavar="DOLLARS", help="Ask no more once this is spent.")
    ] = None,
    at_once: Annotated[int, typer.Option("-n", min=1, max=256, metavar="N", help="Requests at once.")] = 4,
    format: FormatOption = Format.TABLE,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Put your own questions to a model.

    This sends the selected trials to the model, with keys and passwords masked.
    """
    import asyncio

    from runner.agent.endpoint import Endpoint
    from runner.cli.progress import progress_bar
    from runner.importing import open_store
    from runner.judge.asking import Asking, questions
    from runner.judge.report import answers_report, estimate_report

    store, prices = open_store(db), price_of(price)
    tags = questions(store, names or ())
    endpoint = Endpoint.named(
        model,
        base_url,
        key_variable=api_key_name,
        context_window=context_window,
        price=prices and tuple(prices),
    )
    asking = Asking(store, tags, selection_of(store, job, trial, outcome, tag, task), model, endpoint)
    if dry_run:
        print_report(estimate_report(asyncio.run(asking.estimate())), format)
        return
    with progress_bar("asking") as progress:
        result = asyncio.run(asking.run(at_once, max_cost, progress))
    print_report(answers_report(result), format)
    if result.stopped:
        raise UserError(f"{result.stopped}\nThe answers so far are kept, and are not asked for again.")
