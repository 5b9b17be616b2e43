"""Options that several commands share."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from store.records import Outcome

if TYPE_CHECKING:
    from store.db.database import Store
    from store.db.selection import Selection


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
JobsArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="JOB", help="Only these jobs: names, ids or folders.", show_default=False),
]
WindowOption = Annotated[
    int | None,
    typer.Option(min=1, max=10**9, metavar="N", help="The model's window in tokens, if a run records none."),
]
JobOption = Annotated[
    list[str] | None, typer.Option("--job", metavar="JOB", help="Only this job: its name, id or folder.")
]
OutcomeOption = Annotated[
    list[Outcome] | None,
    typer.Option(metavar="NAME", help="Only trials that are passed, failed, errored or unknown."),
]
TrialOption = Annotated[list[str] | None, typer.Option("--trial", metavar="TRIAL", help="Only this trial.")]
TagOption = Annotated[
    list[str] | None, typer.Option("--tag", metavar="TAG", help="Only trials with this tag.")
]
TaskOption = Annotated[list[str] | None, typer.Option("--task", metavar="NAME", help="Only this task.")]
Regraded = Annotated[
    bool, typer.Option("--regraded", help="Count a replay's reward in place of the recorded one.")
]
Network = Annotated[
    bool, typer.Option("--network", help="Give the recorded commands the network that the task allows.")
]
BaseUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible server of your own. Default: $OPENAI_BASE_URL."),
]
ApiKeyName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The variable that holds the key. Default: the provider's usual one, or OPENAI_API_KEY.",
    ),
]
Price = Annotated[
    str | None,
    typer.Option(metavar="IN,OUT", help="Dollars for a million tokens, where the price is not known."),
]


def selection_of(store: "Store", *given: Sequence[str] | None) -> "Selection":
    """From --job, --trial, --outcome, --tag and --task, in that order."""
    from rules.registry import tag_named
    from store.db.selection import Selection
    from store.queries.names import find_jobs, find_trial

    jobs, trials, outcomes, tags, tasks = (tuple(values or ()) for values in given)
    return Selection(
        job_ids=tuple(find_jobs(store, jobs)),
        trial_ids=tuple(find_trial(store, name) for name in trials),
        outcomes=outcomes,
        tags=tuple(name for text in tags for name in (text, tag_named(text))),
        tasks=tasks,
    )


def keyword(name: str, annotation: Any, default: Any = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def take_parameters[F: Callable[..., Any]](wrapper: F, parameters: Sequence[Parameter]) -> F:
    """Typer reads a command's options from its signature and its annotations."""
    by_name = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    wrapper.__signature__ = Signature(by_name)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
