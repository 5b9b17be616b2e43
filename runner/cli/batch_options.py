"""Options of the commands that run trials."""

import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from store.records import UserError

Include = Annotated[
    list[str] | None,
    Option("-i", "--include-task-name", metavar="GLOB", help="Only the tasks with such names."),
]
Exclude = Annotated[
    list[str] | None, Option("-x", "--exclude-task-name", metavar="GLOB", help="Leave such tasks out.")
]
TaskCount = Annotated[
    int | None, Option("-l", "--n-tasks", metavar="N", min=1, help="Only the first N tasks, by name.")
]
Concurrency = Annotated[
    int | None, Option("-n", "--n-concurrent", metavar="N", min=1, help="Trials at once. Default: 4.")
]
JobName = Annotated[
    str | None, Option(metavar="NAME", help="Default: a name that follows from the configuration.")
]
JobsDir = Annotated[
    Path | None, Option("-o", "--jobs-dir", metavar="DIR", help="Where jobs go. Default: jobs.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would run, and run nothing.")]
Backend = Annotated[
    str | None,
    Option(
        "-e",
        "--env",
        metavar="NAME",
        help="bubblewrap, or a back end of Harbor's. Default: docker if it answers.",
    ),
]
BackendOptions = Annotated[
    list[str] | None,
    Option("--ek", "--environment-kwarg", metavar="KEY=VALUE", help="An option of the back end."),
]
AgentOptions = Annotated[
    list[str] | None, Option("--ak", "--agent-kwarg", metavar="KEY=VALUE", help="An option of the agent.")
]
AllowEnv = Annotated[
    list[str] | None, Option(metavar="NAME", help="Let tasks that ask for this variable of yours read it.")
]
BaseUrl = Annotated[
    str | None,
    Option(metavar="URL", help="An OpenAI-compatible server of your own. Default: $OPENAI_BASE_URL."),
]
ApiKeyName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The variable that holds the key. Default: the provider's usual one, or OPENAI_API_KEY.",
    ),
]
Temperature = Annotated[
    float | None, Option(metavar="X", help="Default: 0.7, or the provider's own; 0 in ALFWorld.")
]
TopP = Annotated[float | None, Option(metavar="X", help="Default: 1, or the provider's own.")]
MaxTokens = Annotated[
    int | None, Option(metavar="N", help="The longest reply. Default: 8192, or up to 32768 at a provider.")
]
Seed = Annotated[int | None, Option(metavar="N", help="The first attempt's seed. Default: one for each job.")]
Thinking = Annotated[
    bool | None, Option("--thinking/--no-thinking", help="Default: as the model's template has it.")
]
ContextWindow = Annotated[
    int | None, Option(metavar="N", help="In tokens. Default: what the server or LiteLLM says.")
]
RequestFields = Annotated[
    list[str] | None,
    Option("--request", metavar="KEY=VALUE", help="One more field of each request, such as top_k=20."),
]
Retries = Annotated[int | None, Option(metavar="N", help="Of a request that the server failed. Default: 8.")]
MaxCost = Annotated[
    float | None, Option(metavar="DOLLARS", help="Stop when the job has spent this much on models.")
]
Price = Annotated[
    str | None, Option(metavar="IN,OUT", help="Dollars for a million tokens, where the price is not known.")
]
MODEL_HELP = "PROVIDER/MODEL, such as openai/gpt-5, or as the server at --base-url names it."
Serve = Annotated[bool, Option("--serve", help="Start `vllm serve` for each model, and stop it afterwards.")]
ServeArgs = Annotated[str | None, Option(metavar="TEXT", help="More arguments for `vllm serve`.")]
MaxRounds = Annotated[int | None, Option(metavar="N", help="The most replies in one trial.")]
TimeLimit = Annotated[
    float | None, Option(metavar="SECONDS", help="For the agent, in place of each task's own.")
]


def given(**options: Any) -> dict[str, Any]:
    """Those that the user gave."""
    return {name: value for name, value in options.items() if value not in (None, [], {})}


def pairs(words: Iterable[str] | None, flag: str) -> dict[str, str]:
    parts = [word.partition("=") for word in words or ()]
    if not all(key and equals for key, equals, _ in parts):
        raise UserError(f"{flag} takes KEY=VALUE.")
    return {key: text for key, _, text in parts}


def values(words: Iterable[str] | None, flag: str) -> dict[str, Any]:
    return {key: value_of(text) for key, text in pairs(words, flag).items()}


def value_of(text: str) -> Any:
    """As Harbor reads a value: JSON or one of Python's constants, or else the text itself."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except ValueError:
        return text


def price_of(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        read, written = map(float, text.split(","))
    except ValueError:
        raise UserError(
            "--price takes dollars for a million input and output tokens, such as 1.25,10."
        ) from None
    return [read, written]


def words(text: str | None) -> list[str]:
    try:
        return shlex.split(text or "")
    except ValueError as error:
        raise UserError(f"--serve-args: {error}.") from None
