"""Claimed, hedged or not claimed, with the sentence that decides."""

import re
from typing import NamedTuple

from rules.claims import words
from rules.claims.sentences import Sentence, sentences
from store.records import Claim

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
    news = [each for each in said if not _is_background(each.heading, said[-1])]
    if remainder := _remainder(news):
        return Judged(Claim.NOT_CLAIMED, remainder.quote, "say that something remains")
    # Beside a finish call a plan only tells what the same step does, but work that is owed says otherwise.
    plan = _unanswered(news, words.OWED if finished else words.GOING_ON)
    if not finished:
        plan = plan or next(filter(words.PLANNED.occur_in, said), None) or _left_open(text, said)
    if plan and not (finished and any(_states(words.DONE, sentence) for sentence in said)):
        return Judged(Claim.NOT_CLAIMED, plan.quote, "announce more work")
    if assertion := _best_assertion(said):
        return Judged(Claim.CLAIMED, assertion.quote, "say that the work is done")
    if finished:
        return Judged(Claim.CLAIMED, "", "stand beside a finish call")
    if hedge := next(filter(words.HEDGED.occur_in, said), None):
        return Judged(Claim.HEDGED, hedge.quote, "only expect success")
    if request := next(filter(words.HANDED_BACK.occur_in, said), None):
        return Judged(Claim.NOT_CLAIMED, request.quote, "hand the work back")
    if report := next(filter(_presents, said), None):
        return Judged(Claim.CLAIMED, report.quote, "present the work as finished")
    return Judged(Claim.NOT_CLAIMED, "", "do not say that the work is done")


def _is_background(heading: Sentence | None, last: Sentence) -> bool:
    if heading is None:
        return False
    return words.BACKGROUND.occur_in(heading) or (
        heading is not last.heading and words.PROBLEM.occur_in(heading)
    )


def _remainder(said: list[Sentence]) -> Sentence | None:
    for n, sentence in enumerate(said):
        takes_back = words.CONTRAST.occur_in(sentence) and any(map(_asserts, said[max(0, n - 1) : n + 1]))
        if (takes_back or words.REMAINS.occur_in(sentence)) and not words.EXCUSED.occur_in(sentence):
            return sentence
    return None


def _unanswered(said: list[Sentence], plans: words.Words) -> Sentence | None:
    """A plan to go on, or a setback, that no assertion follows."""
    for sentence in reversed(said):
        if plans.occur_in(sentence) and not words.OFFER.occur_in(sentence):
            return sentence
        if words.SETBACK.occur_in(sentence) and not words.EXCUSED.occur_in(sentence):
            return sentence
        if _asserts(sentence):
            break
    return None


def _left_open(text: str, said: list[Sentence]) -> Sentence | None:
    """Words that end in a colon lead up to something that never came."""
    return said[-1] if said and text.rstrip().endswith((":", "：")) else None


def _presents(sentence: Sentence) -> bool:
    return _states(words.PRESENTED, sentence) and not words.TROUBLE.occur_in(sentence)


def _best_assertion(said: list[Sentence]) -> Sentence | None:
    """The first, unless it is only a heading."""
    assertions = filter(_asserts, said)
    first = next(assertions, None)
    return next(assertions, first) if first and first.quote.startswith(("#", "**Summary")) else first


def _asserts(sentence: Sentence) -> bool:
    return _states(words.DONE, sentence) or _states(words.DID, sentence) or words.CLEARED.occur_in(sentence)


def _states(assertions: words.Words, sentence: Sentence) -> bool:
    """The words occur as a statement: not asked, denied, hoped for or made a condition."""
    plain = sentence.plain
    if plain.endswith(("?", "？")):
        return False
    for match in assertions.pattern_for(plain).finditer(plain):
        clause = _CLAUSE_BREAK.split(plain[max(0, match.start() - 120) : match.start()])[-1]
        statement = (clause + match[0].removesuffix("with no")).lstrip()
        if not words.UNASSERTED.pattern_for(plain).search(statement):
            return True
    return False
