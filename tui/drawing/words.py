"""Names, as every screen words them."""

from collections.abc import Sequence

from rules.own_rules import ALL_RULES
from store.records import Label, Outcome, StoredTrial
from tui.drawing.spans import Span
from tui.reports.verdict import outcome_of

_OUTCOMES: dict[str, Span] = {
    Outcome.PASSED: Span("✓", "bold good"),
    Outcome.FAILED: Span("✗", "bold bad"),
    Outcome.ERRORED: Span("⚠", "bold warn"),
    Outcome.UNKNOWN: Span("?", "muted"),
    "doubted": Span("≈", "bold warn"),
    "running": Span("◌", "bold accent"),
}


def outcome_mark(outcome: str) -> Span:
    """The glyph of an outcome, or of "running" or "doubted"."""
    return _OUTCOMES[outcome]


def trial_mark(stored: StoredTrial) -> Span:
    return outcome_mark("doubted" if stored.doubted else outcome_of(stored))


def tag_title(tag: str) -> str:
    return ALL_RULES[tag].title if tag in ALL_RULES else tag


def tag_short(tag: str) -> str:
    return ALL_RULES[tag].short if tag in ALL_RULES else tag


def label_text(label: Label) -> str:
    what = tag_title(label.tag) if label.tag else f"is {spoken(label.claim or '')}"
    return f"{label.verdict} {what}" + f" at step {step_list(label.steps)}" * bool(label.steps)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def step_list(steps: Sequence[int], most: int = 3) -> str:
    return ",".join(map(str, steps[:most])) + ("…" if len(steps) > most else "")
