"""The word lists of all languages, compiled when they are first needed."""

import re
from dataclasses import dataclass
from functools import cached_property

from rules.claims import chinese, english
from rules.claims.sentences import Sentence

# Giving up at once inside a word makes a long list several times quicker.
_AT_A_WORD = r"(?<!\w(?=[\w ]))"
_HAN = re.compile("[\u4e00-\u9fff]")


@dataclass
class Words:
    english: tuple[str, ...]
    chinese: tuple[str, ...]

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


DONE = Words(english.DONE, chinese.DONE)
CLEARED = Words(english.CLEARED, chinese.CLEARED)
DID = Words(english.DID, chinese.DID)
PRESENTED = Words(english.PRESENTED, chinese.PRESENTED)
TROUBLE = Words(english.TROUBLE, chinese.TROUBLE)
BACKGROUND = Words(english.BACKGROUND, chinese.BACKGROUND)
PROBLEM = Words(english.PROBLEM, chinese.PROBLEM)
HEDGED = Words(english.HEDGED, chinese.HEDGED)
REMAINS = Words(english.REMAINS, chinese.REMAINS)
SETBACK = Words(english.SETBACK, chinese.SETBACK)
CONTRAST = Words(english.CONTRAST, chinese.CONTRAST)
EXCUSED = Words(english.EXCUSED, chinese.EXCUSED)
HANDED_BACK = Words(english.HANDED_BACK, chinese.HANDED_BACK)
OWED = Words(english.OWED, chinese.OWED)
GOING_ON = Words(english.GOING_ON, chinese.GOING_ON)
PLANNED = Words(english.PLANNED, chinese.PLANNED)
OFFER = Words(english.OFFER, chinese.OFFER)
UNASSERTED = Words(english.UNASSERTED, chinese.UNASSERTED)
