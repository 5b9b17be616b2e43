"""Data goes to stdout and messages to stderr. Nothing printed is read as markup or a control sequence."""

import json
import math
import os
import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from runner.cli.options import DEFAULT_DB, Format
from store.export.spreadsheet import write_csv
from store.text import one_line, visible

if TYPE_CHECKING:
    from rich.console import Console

    from runner.reports.printable import Printable
    from tui.reports.blocks import Block


@cache
def console(*, stderr: bool = False) -> "Console":
    """Pass a stranger's text through `visible` before printing it here."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(message: str) -> None:
    with suppress(OSError):
        sys.stdout.flush()  # In a log that takes both streams, a message follows the data that it is about.
    print(visible(message), file=sys.stderr)


def say_how_to_review(job: Path, db: Path) -> None:
    store = [] if db == DEFAULT_DB else ["--db", str(db)]
    shortest = min(os.path.relpath(job), str(job), key=len)
    say(f"To review it: {shlex.join(['runner', 'view', shortest, *store])}")


def print_report(report: "Printable", format: str, *, full: bool = False, recap: bool = True) -> None:
    """In a Format, or as "markdown". Its notes follow."""
    if format == Format.JSON:
        print_json(report.json())
    elif format == Format.CSV:
        print_rows(*report.rows(), Format.CSV)
    elif format == Format.TABLE:
        print_page(list(report.page()), full=full, recap=recap)
    else:
        from tui.reports.markdown import markdown

        print(markdown(list(report.page())))
    for note in report.notes:
        say(note)


def print_page(blocks: "Sequence[Block]", *, full: bool = False, recap: bool = False) -> None:
    from tui.reports.ansi import ansi

    sys.stdout.write(ansi(blocks, console(), full=full, recap=recap))


def print_json(value: object) -> None:
    # ASCII-only output keeps C1 controls and direction marks away from the terminal.
    print(json.dumps(_plain(value), indent=2))


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], format: Format) -> None:
    if format is Format.JSON:
        opening = "["
        for row in rows:
            text = json.dumps([_plain(dict(zip(columns, row, strict=True)))], indent=2)
            sys.stdout.write(opening + text[1:-2])
            opening = ","
        print("[]" if opening == "[" else "\n]")
    elif format is Format.CSV:
        write_csv(sys.stdout, columns, rows)
    else:
        _print_table(columns, rows)


def _plain(value: object) -> object:
    """The value in JSON's own types. JSON has no NaN."""
    match value:
        case dict():
            return {str(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case None | str() | int():
            return value
    return str(value)


def _shown(value: object) -> str:
    if value is None:
        return "-"
    return str(round(value, 6)) if isinstance(value, float) else one_line(str(value))


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned by hand: rich's Table takes minutes over the 100,000 rows that a query can return."""
    from rich.cells import cell_len, set_cell_size

    lines = [[_shown(name) for name in columns]]
    numeric = [True] * len(columns)
    for row in rows:
        lines.append([_shown(value) for value in row])
        numeric = [
            was and isinstance(v, int | float | Decimal | None) for was, v in zip(numeric, row, strict=True)
        ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty():
        while sum(widths) + 2 * (len(widths) - 1) > console().width and max(widths) > 20:
            widths[widths.index(max(widths))] -= 1
    lines.insert(1, ["─" * width for width in widths])

    def fit(text: str, width: int, right: bool) -> str:
        room = width - cell_len(text)
        if room < 0:
            return set_cell_size(text, width - 1) + "…"
        return " " * room + text if right else text + " " * room

    for line in lines:
        print("  ".join(map(fit, line, widths, numeric)).rstrip())
