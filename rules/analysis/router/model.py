"""A fitted router, in the very shape of its JSON file."""

import hashlib
import json
from math import tanh
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from rules.analysis.router.features import NAMES, VERSION, Features
from store.records import UserError

NOTE = "router"
"""The name of a decision among a step's notes."""
TARGETS = ("p_err", "p0", "p1")

_DRIVERS = 3
_LARGEST_MB = 50

type _Share = Annotated[float, Field(ge=0, le=1)]
type _Number = Annotated[float, Field(ge=-1e9, le=1e9)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Scores(NamedTuple):
    p_err: float
    """That a faulty observation was shown."""
    p0: float
    """That the run passes if left alone."""
    p1: float
    """That it passes if refreshed now."""
    utility: float


class Thresholds(_Part):
    """The least of each at which to refresh. None asks nothing."""

    p_err: _Share
    p_fail: _Share | None = None
    utility: float | None = None

    def unmet(self, scores: Scores) -> list[str]:
        tests = (
            ("p_err", scores.p_err, self.p_err),
            ("1−p0", 1 - scores.p0, self.p_fail),
            ("utility", scores.utility, self.utility),
        )
        return [name for name, value, least in tests if least is not None and value < least]


type Rule = Thresholds | None
"""None never refreshes."""


def fires(rule: Rule, scores: Scores) -> bool:
    return rule is not None and not rule.unmet(scores)


class Policies(_Part):
    cir: Rule
    anomaly: Rule
    matched: Rule


class Weights(_Part):
    p_err: _Number
    p0: _Number
    p1: _Number


class Term(Weights):
    """A feature's weight in each model, after it is standardised."""

    mean: _Number
    scale: float = Field(ge=1e-9)


class Models(_Part):
    harm_weight: float = Field(gt=0, le=1e9)
    intercepts: Weights
    features: dict[str, Term]

    @field_validator("features")
    @classmethod
    def _complete(cls, terms: dict[str, Term]) -> dict[str, Term]:
        for name in sorted(terms.keys() ^ set(NAMES)):
            raise ValueError(f"{name} is {'no feature' if name in terms else 'missing'}")
        return terms

    def pulls(self, features: Features, target: str) -> dict[str, float]:
        """What each feature adds to the log-odds, against an average training row."""
        return {
            name: getattr(term := self.features[name], target) * (value - term.mean) / term.scale
            for name, value in zip(NAMES, features, strict=True)
        }

    def score(self, features: Features) -> Scores:
        odds = (getattr(self.intercepts, t) + sum(self.pulls(features, t).values()) for t in TARGETS)
        p_err, p0, p1 = ((1 + tanh(value / 2)) / 2 for value in odds)
        return Scores(p_err, p0, p1, (1 - p0) * p1 - self.harm_weight * p0 * (1 - p1))


class Training(_Part):
    experiment: str
    actors: list[str]
    delays: list[PositiveInt] = Field(min_length=1)
    tasks: dict[str, str | None] = Field(min_length=1)
    """Each name with its checksum, which also knows a renamed copy."""


class Router(_Part):
    format: Literal["stepgrid-router"] = "stepgrid-router"
    feature_version: int = VERSION
    clean_harm_limit: _Share
    policies: Policies
    models: Models
    training: Training

    @classmethod
    def parse(cls, data: bytes, source: str) -> Self:
        try:
            fields = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{source} is not valid JSON: {error}.") from None
        if not isinstance(fields, dict) or fields.get("format") != cls.model_fields["format"].default:
            raise UserError(f"{source} is no router. `runner router fit` makes one.")
        if (version := fields.get("feature_version")) != VERSION:
            raise UserError(f"{source} has feature version {version!r}, and this is {VERSION}. Fit it again.")
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            where, what = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
            raise UserError(f"{source} is damaged at {where}: {what}. Fit it again.") from None

    @property
    def digest(self) -> str:
        """The same wherever the file lies and however it is laid out."""
        return hashlib.sha256(json.dumps(self.model_dump(), sort_keys=True).encode()).hexdigest()

    def judge(self, features: Features) -> dict[str, Any]:
        """The decision at one step and its grounds, as a step's note."""
        scores = self.models.score(features)
        drivers = {}
        for target in TARGETS:
            pulls = sorted(self.models.pulls(features, target).items(), key=lambda pull: -abs(pull[1]))
            drivers[target] = {name: round(pull, 2) for name, pull in pulls[:_DRIVERS] if round(pull, 2)}
        return {
            "refresh": fires(self.policies.cir, scores),
            **{name: round(value, 4) for name, value in scores._asdict().items()},
            "too_low": self.policies.cir.unmet(scores) if self.policies.cir else [],
            "drivers": drivers,
        }


def load_router(path: Path) -> Router:
    path = path.expanduser()
    if not path.is_file():
        raise UserError(f"There is no file {path}. `runner router fit` makes a router.")
    if path.stat().st_size > _LARGEST_MB * 2**20:
        raise UserError(f"{path} is over {_LARGEST_MB} MB, so it is no router.")
    return Router.parse(path.read_bytes(), str(path))
