"""`runner demo`."""

import shlex
import sys
from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer

from runner.cli.options import DEFAULT_DB
from runner.cli.output import say


def demo(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder, or that of an earlier demo.")
    ] = Path("demo"),
) -> None:
    """Run the samples and open the reviewer. Needs no model.

    Scripted and rule-based agents run, and a job that a real model made is imported. Everything goes into
    DIR, which is never deleted: a second run goes on from the first. Without a terminal, the summary is
    printed in place of the reviewer.
    """
    from runner.batch.interrupts import INTERRUPTED
    from runner.demo import prepare, run_demo

    def run(words: list[str]) -> bool:
        say(f"\n$ runner {shlex.join(words)}")
        # Named, so that STEPGRID_DB cannot lead the demo into the user's own store.
        code = context.find_root().command.main([*words, "--db", str(DEFAULT_DB)], standalone_mode=False)
        if code == INTERRUPTED:
            raise typer.Exit(code)
        return not code

    prepare(folder := folder.expanduser())
    with chdir(folder):
        whole = run_demo(run)
        whole &= run(["view" if sys.stdin.isatty() and sys.stdout.isatty() else "summary"])
    say(f"\nTo go on with these jobs: cd {shlex.quote(str(folder))} && runner view")
    if not whole:
        raise typer.Exit(1)
