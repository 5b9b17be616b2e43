"""The rules and the user's settings, applied to one trial. Import workers run this."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from rules.review import review
from rules.settings import Settings, parse_settings
from store.records import Action, EndedBy, Kind, Review, Tag, Trial, UserError
from store.rows import Rows, rows_of

SETTINGS_NAME = "stepgrid.toml"

_ROOT = Path(__file__).parents[2]
# These draw conclusions from stored findings, and make none.
_NOT_REVIEWING = ("stats", "router", "agreement.py", "alignment.py")


@dataclass(frozen=True, slots=True)
class Reviewer:
    settings: Settings
    version: str
    broken_tasks: frozenset[tuple[str | None, str | None]]

    def rows(self, trial: Trial) -> Rows:
        oracle_failed = (trial.task_checksum, trial.backend) in self.broken_tasks
        try:
            found = review(trial, self.settings, oracle_failed=oracle_failed)
        except Exception as error:  # A fault in a rule must not cost the trial, or its neighbours.
            found = self._unjudged(trial, error)
        return rows_of(trial, found, rules_version=self.version, oracle_failed=oracle_failed)

    def _unjudged(self, trial: Trial, error: Exception) -> Review:
        cause = f"the rules failed on this trial ({error!r})"
        return Review(
            review(replace(trial, steps=[]), self.settings).outcome,
            kinds=[Kind.OTHER] * len(trial.steps),
            actions=[[Action.OTHER] * len(step.calls) for step in trial.steps],
            ended_by=EndedBy.OTHER,
            not_judged=dict.fromkeys(Tag, cause),
            untagged=cause,
        )


def load_settings(store_file: Path) -> Settings:
    """The settings lie beside the store, so that its findings do not depend on the current folder."""
    file = store_file.with_name(SETTINGS_NAME)
    try:
        return parse_settings(file.read_text(encoding="utf-8-sig")) if file.exists() else Settings()
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except UserError as error:
        raise UserError(f"{file}: {error}") from error


def rules_version(settings: Settings) -> str:
    """Changes with the rules' source or the settings, so that nobody has to remember to raise it."""
    return _hash([_source_hash("rules").encode(), repr(settings).encode()])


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
