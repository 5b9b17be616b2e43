"""How well the rules agree with people's labels.

A tag that nobody labelled tells nothing: it is neither a hit nor a miss. People label what catches their eye,
so these figures describe the labelled trials and are no estimate for the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rules.own_rules import ALL_RULES
from store.records import Claim, Judgement, Verdict

CAVEAT = (
    "Only labelled tags count. Recall knows only the misses that someone added, so it may be too high; "
    "neither figure is an estimate for unlabelled trials."
)
_ON_THE_CLAIM = ("false_claim", "stopped_halfway")


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass(slots=True)
class RuleAgreement:
    tag: str
    confirmed: int = 0
    """The rule found it, and a person agreed."""
    rejected: int = 0
    """The rule found it, and a person disagreed."""
    missed: int = 0
    """A person added it where the rule found nothing."""

    @property
    def precision(self) -> float | None:
        return _share(self.confirmed, self.confirmed + self.rejected)

    @property
    def recall(self) -> float | None:
        return _share(self.confirmed, self.confirmed + self.missed)


@dataclass(slots=True)
class Agreement:
    trials: int = 0
    rules: dict[str, RuleAgreement] = field(
        default_factory=lambda: {tag: RuleAgreement(tag) for tag in ALL_RULES}
    )
    claims_labelled: int = 0
    claims_agreed: int = 0


def agreement(judgements: Iterable[Judgement]) -> Agreement:
    total = Agreement()
    for judgement in judgements:
        total.trials += 1
        verdicts, claim = _standing(judgement)
        if claim is not None:
            total.claims_labelled += 1
            total.claims_agreed += claim == judgement.claim
        for tag, rule in total.rules.items():
            found, holds = tag in judgement.found, None if tag in judgement.unasked else verdicts.get(tag)
            rule.confirmed += found and holds is True
            rule.rejected += found and holds is False
            rule.missed += not found and holds is True
    return total


def _standing(judgement: Judgement) -> tuple[dict[str, bool], Claim | None]:
    """Whether each labelled tag holds, and the labelled claim. The latest label on a thing stands."""
    verdicts: dict[str, bool] = {}
    claim = None
    for label in judgement.labels:
        if label.verdict is Verdict.CLAIM:
            claim = label.claim
            for tag in _ON_THE_CLAIM:
                verdicts.pop(tag, None)
            if any(tag in judgement.found for tag in _ON_THE_CLAIM):
                verdicts["false_claim"] = claim is Claim.CLAIMED
                verdicts["stopped_halfway"] = claim is not Claim.CLAIMED
        elif label.tag is not None:
            verdicts[label.tag] = label.verdict is not Verdict.REJECT
    return verdicts, claim
