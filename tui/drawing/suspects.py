"""A trial's suspect steps, as every screen draws them."""

from collections.abc import Callable, Sequence
from functools import partial

from store.records import StoredTrial, Suspect
from store.text import one_line
from tui.drawing.spans import Line, Span, Spans, join

NO_SUSPECTS = "Only a failure with steps has suspects."


def next_in_turn(steps: Sequence[int], now: int | None) -> int:
    """The one after `now`, round the end. From anywhere else, the first."""
    return steps[(steps.index(now) + 1) % len(steps)] if now in steps else steps[0]


def suspect_line(rank: int, suspect: Suspect, *, numbered: bool = False) -> Line:
    """`numbered` is for where it does not stand at its own step."""
    at = Span(f" step {suspect.step}" * numbered, "accent")
    reason = Span(f"  {one_line(suspect.reason, 400)}", "muted" if suspect.guess else "")
    return Line([Span(f"◎ Suspect {rank}", "bold warn"), at, reason], hang=2)


def suspect_row(stored: StoredTrial, jump: Callable[[int], object]) -> Spans:
    """Only the steps. Each one's reason stands above it in the transcript."""
    return join(
        [Span(f"step {s.step}", "accent", partial(jump, s.step)), Span(" (a guess)" * s.guess, "muted")]
        for s in stored.suspects
    )
