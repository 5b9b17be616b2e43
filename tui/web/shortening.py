"""Pages made fit to pass on: masked, and cut visibly to a size."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from sys import maxsize
from typing import Any, cast

from rules.analysis.formats import counted
from store.export.masking import MASK, mask
from store.records import StoredTrial
from tui.reports.blocks import Block, Card, Code, Fact, Fold, Paragraph, Tone, TrialLink
from tui.reports.trial import trial_page

_HOMES = re.compile(r"(/(?:home|Users)/|:\\{1,2}Users\\{1,2})[\w.@-]+")
_OWN_HOME = str(Path.home())
# Masking sees this much beyond a cut, so that it knows a secret that the cut would split.
_MARGIN = 160
_SHORTEST = 80
_TELLING_STEPS_GET = 6


@lru_cache(maxsize=4096)
def private(text: str) -> str:
    text = mask(text)
    if "/home/" in text or "Users" in text:
        text = _HOMES.sub(rf"\1{MASK}", text)
    # A home such as /root names nobody, and is usually the sandbox's.
    return text.replace(f"{_OWN_HOME}/", "~/") if _OWN_HOME.count("/") > 1 else text


def masked[T](value: T, longest: int = maxsize) -> T:
    """Blocks, or any lists and tuples of texts, without secrets and home folders. Code and facts are cut."""
    told: Any = value
    if isinstance(value, Code | Fact):
        told = value._replace(text=_cut(value.text, longest), label=value.label and private(value.label))
    elif isinstance(value, str):
        told = private(value)
    elif isinstance(value, Sequence):
        told = getattr(value, "_make", list)(masked(part, longest) for part in value)
    return cast(T, told)


def fitted_page(stored: StoredTrial, size: int) -> tuple[list[Block], int]:
    """The trial, masked, in about so many characters, and how many it took. Long texts give way first."""
    telling = {s.step for s in stored.suspects} | {step for tag in stored.tags for step in tag.steps[:3]}
    telling |= {step.number for step in stored.trial.steps[-1:]}
    page = trial_page(stored)

    def weight(block: Block) -> int:
        return _TELLING_STEPS_GET if _step(block) in (None, *telling) else 1

    def cost(limit: int) -> int:
        return sum(min(length, limit * share) for length, share in lengths)

    lengths = [(len(text), weight(block)) for block in page for text in _texts(block)]
    if cost(_SHORTEST) > size and (rest := [block for block in page if weight(block) == 1]):
        note = Paragraph(f"Left out to keep this file small: {counted(len(rest), 'step')}.", Tone.WARN)
        page = [page[0], note, *(block for block in page[1:] if weight(block) > 1)]
        lengths = [each for each in lengths if each[1] > 1]
    limit = max(size, _SHORTEST)
    while limit > _SHORTEST and cost(limit) > size:
        limit = max(limit * 3 // 4, _SHORTEST)
    return [masked(block, limit * weight(block)) for block in page], cost(limit)


def _step(block: Block) -> int | None:
    return block.anchor.step if isinstance(block, Card) and isinstance(block.anchor, TrialLink) else None


def _texts(block: Block) -> Iterator[str]:
    if isinstance(block, Code | Fact):
        yield block.text
    elif isinstance(block, Card | Fold):
        for inner in block.blocks:
            yield from _texts(inner)


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest + 2 * _MARGIN:
        return private(text)
    head, tail = longest * 2 // 3, longest // 3
    start, end = private(text[: head + _MARGIN])[:-_MARGIN], private(text[-tail - _MARGIN :])[_MARGIN:]
    return f"{start}\n[… {len(text) - head - tail:,} characters left out of this report …]\n{end}"
