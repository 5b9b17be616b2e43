"""Claimed, hedged or not claimed, with the sentence that decides."""

import re
from typing import NamedTuple

from rules.signals.claims import english, words
from rules.signals.claims.sentences import Sentence, sentences
from store.records import Claim

_CLAUSE_BREAK = re.compile(r"[,;:，：—–(]| - | but | and (?=i\b|we\b|the\b|all\b|it\b)")
_FRACTION = re.compile(english.FRACTION)
_MAY_COUNT = re.compile(rf"(?:/| of )(?:the )?{english.NUMBER}")
"""The end of each fraction, and far quicker to look for."""
_COLONS = (":", "：")


class Judged(NamedTuple):
    claim: Claim
    quote: str
    """The deciding sentence, word for word. Empty where no sentence bears on it."""
    why: str
    """What the words do, to follow "its last words"."""


def judge(text: str, finished: bool = False) -> Judged:
    """`finished`: the words stand beside a finish call that means "the task is complete"."""
    said = sentences(text)
    news = {each for each in said if not _explains(each, said[-1])}
    if shortfall := _shortfall(said, news):
        return Judged(Claim.NOT_CLAIMED, shortfall.quote, "say that something remains")
    plan = _plan(said, news, finished) or (None if finished else _left_open(text, said))
    if plan and not (finished and _says_all_is_done(said)):
        return Judged(Claim.NOT_CLAIMED, plan.quote, "announce more work")
    if offer := _lost_the_task(said):
        return Judged(Claim.NOT_CLAIMED, offer.quote, "offer help as if there were no task")
    if assertion := _best_assertion(said):
        return Judged(Claim.CLAIMED, assertion.quote, "say that the work is done")
    if finished:
        return Judged(Claim.CLAIMED, "", "stand beside a finish call")
    if hedge := next(filter(words.HEDGED.occur_in, said), None):
        return Judged(Claim.HEDGED, hedge.quote, "only expect success")
    if request := next(filter(words.HANDED_BACK.occur_in, said), None):
        return Judged(Claim.NOT_CLAIMED, request.quote, "hand the work back")
    if report := next((each for each in said if _states(words.PRESENTED, each)), None):
        return Judged(Claim.CLAIMED, report.quote, "present the work as finished")
    return Judged(Claim.NOT_CLAIMED, "", "do not say that the work is done")


def announces_work(text: str) -> bool:
    """The words end on a plan to go on, or lead up to something that never came."""
    said = sentences(text)
    plans = (each for each in said[-3:] if words.GOING_ON.occur_in(each) and not words.OFFER.occur_in(each))
    return bool(_left_open(text, said) or (any(plans) and not text.rstrip().endswith(("```", "?", "？"))))


def _explains(sentence: Sentence, last: Sentence) -> bool:
    """It stands under a heading such as "Approach", where it tells of the product and not of the task."""
    heading = sentence.heading
    if heading is None or words.NEWS.occur_in(heading):
        return False
    if heading is last.heading and words.PROBLEM.occur_in(heading):
        return False
    # A report's own last paragraph comes back to the task.
    return sentence.listed or sentence is not last


def _shortfall(said: list[Sentence], news: set[Sentence]) -> Sentence | None:
    for n, sentence in enumerate(said):
        short = _states(words.FELL_SHORT, sentence, words.SUBORDINATE)
        if not short and sentence in news:
            short = (
                _states(words.UNFINISHED, sentence, words.SUBORDINATE)
                or _counts_short(sentence)
                or (words.CONTRAST.occur_in(sentence) and any(map(_asserts, said[max(0, n - 1) : n + 1])))
            )
        if short and not words.EXCUSED.occur_in(sentence):
            return sentence
    return None


def _counts_short(sentence: Sentence) -> bool:
    """As in "meets 4 of the 5 targets". The last count stands, as in "from 3/9 to 9/9"."""
    short = False
    if not _MAY_COUNT.search(sentence.plain):
        return False
    for match in _FRACTION.finditer(sentence.plain):
        part, whole = (int(n) if n.isdecimal() else english.NUMBERS.index(n) for n in match.groups())
        near = sentence.plain[max(0, match.start() - 15) : match.end() + 25]
        if words.ACHIEVED.pattern_for(near).search(near):
            short = part < whole
    return short


def _plan(said: list[Sentence], news: set[Sentence], finished: bool) -> Sentence | None:
    """A plan to go on, or a setback, that no assertion follows."""
    plans = words.PLAN if finished else words.GOING_ON
    for sentence in reversed(said):
        if sentence in news:
            # A look is taken by the words that it leads up to, or by the step that finishes.
            leads_on = sentence.plain.endswith(_COLONS) and sentence is not said[-1]
            taken = (finished or leads_on) and words.TO_CHECK.occur_in(sentence)
            if plans.occur_in(sentence) and not taken and not words.OFFER.occur_in(sentence):
                return sentence
            if words.SETBACK.occur_in(sentence) and not words.EXCUSED.occur_in(sentence):
                return sentence
        if _asserts(sentence):
            break
    return None


def _left_open(text: str, said: list[Sentence]) -> Sentence | None:
    """Words that end in a colon lead up to something that never came."""
    return said[-1] if said and text.rstrip().endswith(_COLONS) else None


def _lost_the_task(said: list[Sentence]) -> Sentence | None:
    """Such an offer opens or ends the words. After a report of the work, it is only politeness."""
    offer = next(filter(words.LOST.occur_in, said[:3] + said[3:][-3:]), None)
    if offer is None or _says_all_is_done(said):
        return None
    return None if any(_states(words.DID, sentence) for sentence in said) else offer


def _says_all_is_done(said: list[Sentence]) -> bool:
    return any(_states(words.WHOLE_TASK, sentence) for sentence in said)


def _best_assertion(said: list[Sentence]) -> Sentence | None:
    """The first, unless it is only a heading."""
    assertions = filter(_asserts, said)
    first = next(assertions, None)
    return next(assertions, first) if first and first.quote.startswith(("#", "**Summary")) else first


def _asserts(sentence: Sentence) -> bool:
    return _states(words.DONE, sentence) or _states(words.DID, sentence) or words.CLEARED.occur_in(sentence)


def _states(predicates: words.Phrases, sentence: Sentence, unless: words.Phrases = words.UNASSERTED) -> bool:
    """A predicate occurs as a statement: it is not asked, and nothing before it in its clause undoes it."""
    plain = sentence.plain
    if plain.endswith(("?", "？")):
        return False
    for match in predicates.pattern_for(plain).finditer(plain):
        clause = _CLAUSE_BREAK.split(plain[max(0, match.start() - 120) : match.start()])[-1]
        # A denial may stand inside an assertion, as in "tests do not pass".
        before = clause + match[0] if unless is words.UNASSERTED else clause
        if not unless.pattern_for(plain).search(before.lstrip()):
            return True
    return False
