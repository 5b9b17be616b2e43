"""What every command has: --verbose, and --help in the usual notation.

Left alone, Typer writes `{PATH}...`, `<list[Path]>` and `[1<=x<=1000]`.
"""

import inspect
import logging
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from runner.cli.options import keyword, take_parameters
from runner.cli.output import say
from runner.logs import log_to, timed

_log = logging.getLogger(__name__)

_VERBOSE = keyword(
    "verbose", Annotated[bool, typer.Option("--verbose", help="Log what is done, with timings.")], False
)
_NOISE = re.compile(r"(?:; |\[)(?:\d+<=x<=\d+|x>=\d+|required)(?=])")


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in ("argument", "option"):
            own = (param for param in self.get_params(ctx) if param.param_type_name == kind)
            if rows := [_row(kind, *row) for param in own if (row := param.get_help_record(ctx))]:
                with formatter.section(f"{kind.title()}s"):
                    formatter.write_dl(rows)


def _row(kind: str, name: str, text: str) -> tuple[str, str]:
    """The usage line shows what is required, and a number out of range is told its limits."""
    name = name.partition(" ")[0] if kind == "argument" else re.sub("[<>]", "", name)
    return name, _NOISE.sub("", text).removesuffix("  ]")


class App(typer.Typer):
    def command[F: Callable[..., Any]](self, name: str | None = None, **options: Any) -> Callable[[F], F]:
        register = super().command(name, cls=_Command, **options)

        def with_verbose(command: F) -> F:
            @wraps(command)
            def run(verbose: bool, **given: Any) -> None:
                if verbose:
                    log_to(say, logging.DEBUG)
                with timed(_log, name or command.__name__):
                    command(**given)

            register(take_parameters(run, [*inspect.signature(command).parameters.values(), _VERBOSE]))
            return command

        return with_verbose
