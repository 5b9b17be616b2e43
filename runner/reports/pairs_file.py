"""Pairs as CSV, in and out."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from rules.analysis.effect import Pair
from rules.analysis.experiment import setting_of
from rules.analysis.rates import Score
from store.records import UserError
from store.text import one_line

TASK, BEFORE, AFTER = "source_id", "no_recovery_success", "recovery_success"
COLUMNS = (TASK, "condition", "delay", BEFORE, AFTER)
_OPERATION = "operation"
_LARGEST_MB = 100
_MOST_GROUPS, _MOST_OPERATIONS = 1000, 20
_HEADER_WITHIN = 20
_VERDICTS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "pass", "passed"), Score(1, 1)),
    **dict.fromkeys(("0", "false", "f", "no", "n", "fail", "failed"), Score(0, 1)),
}
_NO_VERDICT = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none", "errored")
# 1.000 is left out: it may mean a thousand.
_WHOLE = re.compile(r"\+?(\d{1,9})(?:[.,]0{1,2}|\.0{4,})?(?:[eE]\+?0+)?")
_RATE = re.compile(r"(\d{1,4}) of (\d{1,4})")


def pair_rows(pairs: Sequence[Pair]) -> tuple[Sequence[str], list[Sequence[object]]]:
    """Several attempts are written as `2 of 3`, which a spreadsheet leaves alone; 2/3 would become a date."""

    def written(score: Score) -> int | str:
        return score.passed if score.scored == 1 else f"{score.passed} of {score.scored}"

    columns = (*COLUMNS, _OPERATION) if len({pair.operation for pair in pairs}) > 1 else COLUMNS
    rows = ((p.task, p.condition, p.delay, written(p.before), written(p.after), p.operation) for p in pairs)
    return columns, [row[: len(columns)] for row in rows]


def read_pairs(path: Path) -> tuple[list[Pair], int]:
    """The pairs, and how many rows lack a verdict."""
    pairs, missing = [], 0
    for line, row in _rows(path):
        try:
            pair = _pair(row)
        except ValueError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        if pair:
            pairs.append(pair)
        else:
            missing += 1
    if not pairs:
        raise UserError(f"{path} has no row with both {BEFORE} and {AFTER} filled in.")
    settings = set(map(setting_of, pairs))
    if len(settings) > _MOST_GROUPS or len({setting.operation for setting in settings}) > _MOST_OPERATIONS:
        raise UserError(
            f"{path} has over {_MOST_OPERATIONS} operations, or over {_MOST_GROUPS:,} groups of operation, "
            "condition and delay. Check that those columns hold what their names say."
        )
    return pairs, missing


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_MB * 2**20 + 1)
    if len(content) > _LARGEST_MB * 2**20:
        raise UserError(f"{path} is over {_LARGEST_MB} MB, the limit for a file of pairs.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    text = _text(path)
    delimiter = max(",;\t|", key=lambda delimiter: _fit(text, delimiter))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    titles: list[str] = []
    try:
        for cells in reader:
            values = [cell.strip() for cell in cells]
            if not header:
                header, titles = _header(path, values), values
            elif any(values) and values != titles:
                _check_shape(f"{path}, line {reader.line_num}", header, values)
                yield reader.line_num, dict(zip(header, values + [""] * len(header), strict=False))
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}") from None
    if not header:
        raise UserError(f"{path} has no header row with the columns {','.join(COLUMNS)}.")


def _check_shape(place: str, header: list[str], values: list[str]) -> None:
    if any(values[len(header) :]):
        raise UserError(
            f"{place}: the row has more cells than the header. Put quotes around text with commas."
        )
    for name, value in zip(header, values, strict=False):
        if name in COLUMNS and "\n" in value:
            raise UserError(f"{place}: {name} holds a line break, or a quote that is never closed.")


def _names(cells: Sequence[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip(" \"'\xa0\ufeff").lower()) for cell in cells]


def _fit(text: str, delimiter: str) -> int:
    """How many of our columns the best of the first lines names, when split by the delimiter."""
    lines = text[:100_000].splitlines()[:_HEADER_WITHIN]
    return max((len(set(_names(line.split(delimiter))) & set(COLUMNS)) for line in lines), default=0)


def _header(path: Path, cells: list[str]) -> list[str]:
    """Empty for a row above the header, such as a title."""
    names = _names(cells)
    if len(set(names) & set(COLUMNS)) < 2:
        return []
    if absent := [name for name in (TASK, BEFORE, AFTER) if name not in names]:
        raise UserError(f"{path} has no column {absent[0]}. It needs the columns {','.join(COLUMNS)}.")
    if twice := [name for name in (*COLUMNS, _OPERATION) if names.count(name) > 1]:
        raise UserError(f"{path} has two columns named {twice[0]}. Remove one.")
    return names


def _pair(row: dict[str, str]) -> Pair | None:
    for name in (TASK, "condition", "delay"):
        if row.get(name) == "":
            raise ValueError(f"{name} is empty. Fill it in, or remove the row if it is a total or a note.")
    delay = _WHOLE.fullmatch(row.get("delay", "0"))
    if not delay:
        raise ValueError(f"delay is {one_line(row['delay'], 40)!r}. It must be a whole number.")
    before, after = _score(row, BEFORE), _score(row, AFTER)
    if not before or not after:
        return None
    condition = unicodedata.normalize("NFKC", row.get("condition", "clean")).lower().rstrip(".")
    return Pair(row[TASK], before, after, condition, int(delay[1]), row.get(_OPERATION, ""))


def _score(row: dict[str, str], column: str) -> Score | None:
    text = row[column].lower()
    if whole := _WHOLE.fullmatch(text):
        text = whole[1]
    if text in _VERDICTS or text in _NO_VERDICT:
        return _VERDICTS.get(text)
    if (rate := _RATE.fullmatch(text)) and int(rate[2]) >= max(1, int(rate[1])):
        return Score(int(rate[1]), int(rate[2]))
    raise ValueError(
        f"{column} is {one_line(row[column], 40)!r}. It must be 1 or 0, true or false, or empty."
    )
