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
class Phrases:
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


WHOLE_TASK = Phrases(english.WHOLE_TASK, chinese.WHOLE_TASK)
DONE = Phrases(english.DONE, chinese.DONE)
DID = Phrases(english.DID, chinese.DID)
CLEARED = Phrases(english.CLEARED, chinese.CLEARED)
PRESENTED = Phrases(english.PRESENTED, chinese.PRESENTED)
HEDGED = Phrases(english.HEDGED, chinese.HEDGED)
FELL_SHORT = Phrases(english.FELL_SHORT, chinese.FELL_SHORT)
ACHIEVED = Phrases(english.ACHIEVED)
UNFINISHED = Phrases(english.UNFINISHED, chinese.UNFINISHED)
CONTRAST = Phrases(english.CONTRAST, chinese.CONTRAST)
SETBACK = Phrases(english.SETBACK, chinese.SETBACK)
EXCUSED = Phrases(english.EXCUSED, chinese.EXCUSED)
NEWS = Phrases(english.NEWS, chinese.NEWS)
PROBLEM = Phrases(english.PROBLEM, chinese.PROBLEM)
HANDED_BACK = Phrases(english.HANDED_BACK, chinese.HANDED_BACK)
LOST = Phrases(english.LOST, chinese.LOST)
PLAN = Phrases(english.PLAN, chinese.PLAN)
GOING_ON = Phrases(english.GOING_ON, chinese.GOING_ON)
TO_CHECK = Phrases(english.TO_CHECK, chinese.TO_CHECK)
OFFER = Phrases(english.OFFER, chinese.OFFER)
SUBORDINATE = Phrases(english.SUBORDINATE)
UNASSERTED = Phrases(english.UNASSERTED, chinese.UNASSERTED)
