"""What read and reviewed a stored trial, so that it is done again when they change."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rules.settings import Settings
from runner.model_table import table_version

_ROOT = Path(__file__).parents[2]
# These draw conclusions from stored findings, and make none.
_NOT_REVIEWING = ("analysis",)


def rules_version(settings: Settings) -> str:
    """Changes with the rules' source or the settings, so that nobody has to remember to raise it."""
    return _hash([_source_hash("rules").encode(), repr(settings).encode(), table_version().encode()])


def readers_version() -> str:
    return _source_hash("store/readers")


@cache
def _source_hash(package: str) -> str:
    folder = _ROOT / package
    files = sorted(
        file for file in folder.rglob("*.py") if file.relative_to(folder).parts[0] not in _NOT_REVIEWING
    )
    return _hash(file.read_bytes() for file in files)


def _hash(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]
