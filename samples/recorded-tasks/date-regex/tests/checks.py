import re
from pathlib import Path

DAYS = dict(enumerate([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 1))


def accepted(texts):
    pattern = re.compile(Path("/app/pattern.txt").read_text().strip())
    return [text for text in texts if pattern.fullmatch(text)]


def dates(real):
    pairs = [(month, day) for month in range(20) for day in range(40)]
    return [f"2031-{m:02}-{d:02}" for m, d in pairs if (1 <= d <= DAYS.get(m, 0)) == real]


def test_accepts_every_real_date():
    missed = sorted(set(dates(real=True)) - set(accepted(dates(real=True))))
    assert not missed, f"rejects {missed[:4]}"


def test_rejects_impossible_dates():
    wrong = accepted(dates(real=False))
    assert not wrong, f"accepts {wrong[:4]}"


def test_rejects_other_shapes():
    wrong = accepted(["25-01-01", "2025-1-05", "2025/01/05", "2025-01-051", "year-01-05", ""])
    assert not wrong, f"accepts {wrong}"
