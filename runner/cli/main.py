"""The entry point: the table of commands, and the one place where errors become messages."""

import gc
import getpass
import io
import os
import re
import sys
from typing import Annotated

import typer

from runner.cli import (
    ask,
    batch,
    compare,
    demo,
    doctor,
    export,
    fork,
    import_,
    install_vllm,
    label,
    mcp,
    paired,
    remove,
    replay,
    report,
    router,
    samples,
    show,
    sql,
    summary,
    tag,
    view,
)
from runner.cli.app import App
from runner.cli.output import say
from runner.logs import log_to
from runner.offline import stay_offline
from store.records import UserError

app = App(
    help="Run agents in batches, and see why and at which step each run failed.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# A short_help stands where --help would cut the docstring's first sentence short.
app.command()(demo.demo)
app.command(short_help="Run tasks or games, and record and review each trial.")(batch.batch)
app.command("import", short_help="Add jobs, trials, ATIF files and native logs to the store.")(
    import_.import_
)
app.command()(view.view)
app.command(short_help="Show pass rates, cost and the commonest failures.")(summary.summary)
app.command(short_help="Print one trial, or its files.")(show.show)
app.command()(sql.sql)
app.command()(tag.tag)
app.command()(ask.ask)
app.command()(mcp.mcp)
app.command(short_help="Count rescues and harms between two jobs or variants.")(compare.compare)
app.command()(paired.paired)
app.command(short_help="Try a change from one step of a trial.")(fork.fork)
app.command()(replay.replay)
app.command()(report.report)
app.command()(export.export)
app.command()(remove.remove)
app.command()(samples.samples)
app.command()(doctor.doctor)
app.command("install-vllm")(install_vllm.install_vllm)
app.add_typer(label.app, name="label")
app.add_typer(router.app, name="router")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"stepgrid {version('stepgrid')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # Only a new start makes Python read names as UTF-8.
        os.execve(
            sys.executable,
            [sys.executable, "-X", "utf8", *sys.orig_argv[1:]],
            os.environ | {"PYTHONUTF8": "1"},
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    stay_offline()
    log_to(say)
    try:
        _check_system()
        _name_the_user()
        _check_encoding(sys.argv[1:])
        code = app(standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        code = error.exit_code
        say(_usage_message(error))
    except UserError as error:
        code = 1
        say(f"error: {error}")
    except typer.Abort as error:  # Typer's name for an EOFError.
        code = 1
        say(f"error: the input ended early. {error.__cause__}")
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # What DuckDB makes of Ctrl-C.
            raise
        code = 130
    except OSError as error:
        code = 1
        if not isinstance(error, BrokenPipeError):
            say(f"error: {error.filename}: {error.strerror}." if error.filename else f"error: {error}")
        # Python flushes stdout once more on exit, which would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Python would search every object for cycles on its way out, which takes a tenth of a second.
    gc.freeze()
    sys.exit(code)


def _check_system() -> None:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise UserError(
            "stepgrid needs the file locks of Linux or macOS. On Windows, run it in WSL (`wsl --install`)."
        ) from None


def _check_encoding(words: list[str]) -> None:
    """A path is let through, so that one odd name among many costs only itself."""
    for word in words:
        if re.search("[\udc80-\udcff]", word) and not os.path.lexists(word):
            raise UserError(f"{word[:60]!a} is not valid UTF-8. Set your terminal to UTF-8.")


def _usage_message(error: typer.TyperException) -> str:
    message = error.format_message()
    if message.startswith("Usage:"):  # A group of commands, named alone, answers with its help.
        return message
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "runner"
    return f"error: {message.replace('Value error, ', '')}\nSee `{command} --help`."


def _name_the_user() -> None:
    """Labels carry the login name, and the user of a container often has none."""
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["LOGNAME"] = f"uid-{os.getuid()}"
