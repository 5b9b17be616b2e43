"""The entry point: the table of commands, and the one place where errors become messages."""

import importlib
import io
import os
import sys

import typer

from runner.cli.output import say
from store.records import UserError

app = typer.Typer(
    help="Run agents in batches, and see why and at which step each run failed.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _root() -> None:
    pass


for _name in (
    "batch",
    "import_",
    "view",
    "summary",
    "show",
    "sql",
    "label",
    "compare",
    "paired",
    "fork",
    "replay",
    "router",
    "export",
    "remove",
):
    try:
        _module = importlib.import_module(f"runner.cli.{_name}")
    except ModuleNotFoundError:
        continue
    if hasattr(_module, "app"):
        app.add_typer(_module.app, name=_name)
    else:
        app.command(_name.rstrip("_"))(getattr(_module, _name))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except UserError as error:
        say(f"error: {error}")
        sys.exit(1)
    except BrokenPipeError:
        # Python flushes stdout once more on exit, which would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
