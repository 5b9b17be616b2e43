"""CSV whose cells a spreadsheet will not run."""

import csv
import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TextIO

from store.text import visible

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _cell(value: object) -> object:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and (
        value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return "'" + value
    return value


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = (map(_cell, row) for row in chain([columns], rows))
    if file.isatty():
        lines = (map(_visible, line) for line in lines)
    csv.writer(file).writerows(lines)


def _visible(value: object) -> object:
    return value if value is None else visible(str(value))
