"""History that was once left out of a log stays out, since agents delete the old logs that it came from."""

from xxhash import xxh3_64_intdigest

from store.readers.values import Json, text
from store.records import Trial


def without_copies(lines: list[Json], copies: dict[str, list[Json]], trial: Trial) -> list[Json]:
    """`copies` has the lines that came from each log on disk. The trial remembers those of the others."""
    if not copies and not trial.copied_lines:
        return lines
    marks = {id(line): xxh3_64_intdigest(repr(line).encode(), seed=n) >> 1 for n, line in enumerate(lines)}
    known = trial.copied_lines | {text(log): [marks[id(line)] for line in own] for log, own in copies.items()}
    trial.copied_lines = {log: own for log, own in known.items() if own}
    copied = set[int]().union(*known.values())
    return [line for line in lines if marks[id(line)] not in copied]
