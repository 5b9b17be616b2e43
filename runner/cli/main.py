"""The entry point: the table of commands, and the one place where errors become messages."""

import io
import os
import sys

import typer

from runner.cli import (
    batch,
    compare,
    export,
    fork,
    import_,
    label,
    paired,
    remove,
    replay,
    router,
    show,
    sql,
    summary,
    view,
)
from runner.cli.output import say
from store.records import UserError

app = typer.Typer(
    help="Run agents in batches, and see why and at which step each run failed.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

app.command()(batch.batch)
app.command("import")(import_.import_)
app.command()(view.view)
app.command()(summary.summary)
app.command()(show.show)
app.command()(sql.sql)
app.add_typer(label.app, name="label")
app.command()(compare.compare)
app.command()(paired.paired)
app.command()(fork.fork)
app.command()(replay.replay)
app.add_typer(router.app, name="router")
app.command()(export.export)
app.command()(remove.remove)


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
