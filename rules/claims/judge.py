"""Claimed, hedged or not claimed, with the sentence that decides."""

import re
from typing import NamedTuple

from rules.claims import chinese, english
from rules.claims.sentences import Sentence, sentences
from store.records import Claim


def _either(*lists: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(pattern for patterns in lists for pattern in patterns))


_DONE = _either(english.DONE, chinese.DONE)
_DID = _either(english.DID, chinese.DID)
_HEDGED = _either(english.HEDGED, chinese.HEDGED)
_REMAINS = _either(english.REMAINS, chinese.REMAINS)
_EXCUSED = _either(english.EXCUSED, chinese.EXCUSED)
_HANDED_BACK = _either(english.HANDED_BACK, chinese.HANDED_BACK)
_GOING_ON = _either(english.GOING_ON, chinese.GOING_ON)
_OFFER = _either(english.OFFER, chinese.OFFER)
_UNASSERTED = _either(english.UNASSERTED, chinese.UNASSERTED)
_CLAUSE_BREAK = re.compile(r"[,;:，：—–(]| - | but | and (?=i\b|we\b|the\b|all\b|it\b)")


class Judged(NamedTuple):
    claim: Claim
    quote: str
    """The deciding sentence, word for word. Empty where no sentence bears on it."""
    why: str
    """What the words do, to follow "its last words"."""


def judge(text: str, finished: bool = False) -> Judged:
    """`finished`: the words stand beside a finish call that means "the task is complete"."""
    said = sentences(text)
    if remainder := next(filter(_names_a_remainder, said), None):
        return Judged(Claim.NOT_CLAIMED, remainder.quote, "say that something remains")
    if plan := _open_plan(said):
        if not (finished and _first_assertion(said)):
            return Judged(Claim.NOT_CLAIMED, plan.quote, "announce more work")
    if assertion := _first_assertion(said):
        return Judged(Claim.CLAIMED, assertion.quote, "say that the work is done")
    if finished:
        return Judged(Claim.CLAIMED, "", "stand beside a finish call")
    if hedge := next((s for s in said if _HEDGED.search(s.plain)), None):
        return Judged(Claim.HEDGED, hedge.quote, "only expect success")
    if request := next((s for s in said if _HANDED_BACK.search(s.plain)), None):
        return Judged(Claim.NOT_CLAIMED, request.quote, "hand the work back")
    return Judged(Claim.NOT_CLAIMED, "", "do not say that the work is done")


def _names_a_remainder(sentence: Sentence) -> bool:
    return bool(_REMAINS.search(sentence.plain)) and not _EXCUSED.search(sentence.plain)


def _open_plan(said: list[Sentence]) -> Sentence | None:
    """A plan to go on that no assertion follows."""
    for sentence in reversed(said):
        if _GOING_ON.search(sentence.plain) and not _OFFER.search(sentence.plain):
            return sentence
        if _asserts(_DONE, sentence) or _asserts(_DID, sentence):
            break
    return None


def _first_assertion(said: list[Sentence]) -> Sentence | None:
    return next((s for s in said if _asserts(_DONE, s) or _asserts(_DID, s)), None)


def _asserts(pattern: re.Pattern[str], sentence: Sentence) -> bool:
    """The pattern occurs as a statement: not asked, denied, hoped for or made a condition."""
    if sentence.plain.endswith(("?", "？")):
        return False
    for match in pattern.finditer(sentence.plain):
        clause = _CLAUSE_BREAK.split(sentence.plain[max(0, match.start() - 120) : match.start()])[-1]
        if not _UNASSERTED.search((clause + match[0]).lstrip()) or match[0].startswith("no further"):
            return True
    return False
