"""Where the shipped samples are."""

from pathlib import Path

_IN_WHEEL = Path(__file__).parent / "samples"
SAMPLES = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[1] / "samples"
