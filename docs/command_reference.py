"""Remake docs/commands.md from the commands themselves: `python -m docs.command_reference`."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

import typer

from runner.cli.main import app

PAGE = Path(__file__).with_name("commands.md")

_HEAD = """\
# Commands

This page is made from the commands themselves. `runner COMMAND --help` explains each option.

Every command takes `--verbose`, and those that use the [store](store.md) take `--db FILE`. `batch`, `paired`
and `fork` also take the [options for running](#options-for-running).
"""
_EVERYWHERE = {"--verbose", "--db"}
_RUNNERS = ("batch", "paired", "fork")
"""They share dozens of options, which are listed once."""


def _commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def _options(command: Any) -> list[str]:
    return [
        "/".join(sorted(param.opts, key=len) + param.secondary_opts)
        for param in command.params
        if param.param_type_name == "option" and not param.hidden and _EVERYWHERE.isdisjoint(param.opts)
    ]


def _listed(options: list[str]) -> str:
    return fill(" ".join(f"`{option}`" for option in options), 120, break_on_hyphens=False)


def page() -> str:
    commands = dict(_commands(typer.main.get_command(app)))
    first, *others = (_options(commands[name]) for name in _RUNNERS)
    shared = [option for option in first if all(option in other for other in others)]
    parts = [_HEAD]
    for name, command in commands.items():
        usage = command.collect_usage_pieces(typer.Context(command))[1:]  # The first is [OPTIONS].
        purpose = " ".join(command.help.partition("\n\n")[0].split())
        options = [option for option in _options(command) if name not in _RUNNERS or option not in shared]
        lines = [f"**`{' '.join(['runner', name, *usage])}`**\\", purpose, _listed(options)]
        parts.append("\n".join(filter(None, lines)) + "\n")
    parts.append(f"## Options for running\n\n{_listed(shared)}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
