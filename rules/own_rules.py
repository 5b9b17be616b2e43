"""The user's own tags as rules, listed after the built-in ones. The store applies them, not the review."""

import re
from collections import ChainMap
from collections.abc import Mapping

from rules.registry import RULES
from rules.rule import Family, Rule
from store.records import Outcome, Owner, OwnTag

ALL_RULES: ChainMap[str, Rule] = ChainMap({}, RULES)
# As high as the built-in tags that blame the same owner.
_RANKS = {Owner.HARNESS: 10, Owner.ENVIRONMENT: 100, Owner.MODEL: 1, None: 0}


def set_own_tags(tags: Mapping[str, OwnTag]) -> None:
    ALL_RULES.maps[0] = {name: _rule(name, tag) for name, tag in tags.items() if name not in RULES}


def name_for(title: str) -> str:
    return "_".join(re.findall(r"\w+", title.lower()))


def _rule(name: str, tag: OwnTag) -> Rule:
    how = "`runner ask` puts this to a model." if tag.question else tag.meaning
    return Rule(
        Family.OWN,
        tag.title or name,
        name,
        judges=tag.outcome or tuple(Outcome),
        blames=tag.owner,
        rank=_RANKS[tag.owner],
        id=name,
        question=tag.question or "A tag of your own:",
        explanation=how,
    )
