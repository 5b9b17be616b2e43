"""Pages made fit to pass on: masked, and cut visibly to a size."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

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


def masked[T](value: T) -> T:
    """Blocks, or any lists and tuples of texts, without secrets and home folders."""
    return _retold(value, lambda code: code._replace(text=private(code.text)))  # type: ignore[no-any-return]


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

    def fitted(block: Block) -> Block:
        longest = limit * weight(block)
        return _retold(block, lambda code: code._replace(text=_cut(code.text, longest)))  # type: ignore[no-any-return]

    return [*map(fitted, page)], cost(limit)


def _step(block: Block) -> int | None:
    return block.anchor.step if isinstance(block, Card) and isinstance(block.anchor, TrialLink) else None


def _texts(block: Block) -> Iterator[str]:
    if isinstance(block, Code | Fact):
        yield block.text
    elif isinstance(block, Card | Fold):
        for inner in block.blocks:
            yield from _texts(inner)


def _retold(value: Any, retell: Callable[[Code | Fact], Block]) -> Any:
    if isinstance(value, Code | Fact):
        return retell(value._replace(label=value.label and private(value.label)))
    if isinstance(value, str):
        return private(value)
    if isinstance(value, Sequence):
        parts = [_retold(part, retell) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else parts
    return value


def _cut(text: str, longest: int) -> str:
    if len(text) <= longest + 2 * _MARGIN:
        return private(text)
    head, tail = longest * 2 // 3, longest // 3
    start, end = private(text[: head + _MARGIN])[:-_MARGIN], private(text[-tail - _MARGIN :])[_MARGIN:]
    return f"{start}\n[… {len(text) - head - tail:,} characters left out of this report …]\n{end}"
