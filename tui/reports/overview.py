"""The summary's first screen: the rates, and what to fix first."""

from collections.abc import Sequence

from store.queries.groups import Grouped
from store.queries.scores import JobKind
from store.queries.summary import Totals
from tui.reports.blocks import Block, Paragraph, Tone
from tui.reports.failures import brief_failures
from tui.reports.groups import top_groups
from tui.reports.summary import by_agent, by_job
from tui.reports.terminal import draw
from tui.reports.variants import VariantRates, describe

_WIDTH, _LINES = 80, 23
"""A terminal of 24 lines keeps one for the prompt."""
_RATE_LINES = 12
_AGENTS_LISTED = 4


def overview_page(
    found: Totals,
    variants: Sequence[VariantRates],
    jobs: Sequence[JobKind],
    groups: Grouped,
    sections: Sequence[str],
) -> list[Block]:
    """`sections` names what else can be asked for."""
    rates = _rates(found, variants, jobs)
    example = "runner show N opens an example. " * bool(groups.groups or groups.common)
    ending = [*brief_failures(found), Paragraph(f"{example}More: --show {'|'.join(sections)}", Tone.DIM)]
    for lines in range(_LINES, 0, -1):
        page = [*rates, *top_groups(groups, lines), *ending]
        if _height(page) <= _LINES:
            break
    return page


def _rates(found: Totals, variants: Sequence[VariantRates], jobs: Sequence[JobKind]) -> list[Block]:
    """By job if that fits; else for as many of the agents that ran most as do."""
    if len(jobs) + len(variants) < _RATE_LINES:
        blocks = by_job(variants, found.others, jobs)
        if _height(blocks) <= _RATE_LINES:
            return blocks
    pooled = [describe(arm, None) for arm in found.pooled]
    for listed in range(_RATE_LINES if len(jobs) == 1 else _AGENTS_LISTED, 0, -1):
        blocks = by_agent(variants, pooled, jobs, listed)
        if _height(blocks) <= _RATE_LINES:
            break
    return blocks


def _height(blocks: Sequence[Block]) -> int:
    return len(draw(blocks, _WIDTH))
