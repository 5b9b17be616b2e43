"""The patterns of all languages, compiled when they are first needed."""

import re
from dataclasses import dataclass
from functools import cached_property

from rules.signals.claims import chinese, english
from rules.signals.claims.sentences import Sentence

# Giving up at once inside a word makes a long list several times quicker.
_AT_A_WORD = r"(?<!\w(?=[\w ]))"
_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass
class Words:
    english: tuple[str, ...]
    chinese: tuple[str, ...] = ()

    def occur_in(self, sentence: Sentence) -> bool:
        return bool(self.pattern_for(sentence.plain).search(sentence.plain))

    def pattern_for(self, text: str) -> re.Pattern[str]:
        return self._both if not text.isascii() and _HAN.search(text) else self._english

    @cached_property
    def _english(self) -> re.Pattern[str]:
        return re.compile(f"{_AT_A_WORD}(?:{'|'.join(self.english)})")

    @cached_property
    def _both(self) -> re.Pattern[str]:
        return re.compile("|".join([self._english.pattern, *self.chinese]))


WHOLE_TASK = Words(english.WHOLE_TASK, chinese.WHOLE_TASK)
DONE = Words(english.DONE, chinese.DONE)
DID = Words(english.DID, chinese.DID)
CLEARED = Words(english.CLEARED, chinese.CLEARED)
PRESENTED = Words(english.PRESENTED, chinese.PRESENTED)
HEDGED = Words(english.HEDGED, chinese.HEDGED)
FELL_SHORT = Words(english.FELL_SHORT, chinese.FELL_SHORT)
ACHIEVED = Words(english.ACHIEVED)
UNFINISHED = Words(english.UNFINISHED, chinese.UNFINISHED)
CONTRAST = Words(english.CONTRAST, chinese.CONTRAST)
SETBACK = Words(english.SETBACK, chinese.SETBACK)
EXCUSED = Words(english.EXCUSED, chinese.EXCUSED)
NEWS = Words(english.NEWS, chinese.NEWS)
PROBLEM = Words(english.PROBLEM, chinese.PROBLEM)
HANDED_BACK = Words(english.HANDED_BACK, chinese.HANDED_BACK)
LOST = Words(english.LOST, chinese.LOST)
PLAN = Words(english.PLAN, chinese.PLAN)
GOING_ON = Words(english.GOING_ON, chinese.GOING_ON)
TO_CHECK = Words(english.TO_CHECK, chinese.TO_CHECK)
OFFER = Words(english.OFFER, chinese.OFFER)
SUBORDINATE = Words(english.SUBORDINATE)
UNASSERTED = Words(english.UNASSERTED, chinese.UNASSERTED)
