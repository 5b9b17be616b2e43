"""Results in plain words, the same on every screen and in every report."""

from rules.analysis.effect import Conclusion, Effect, Pair, Shift
from rules.analysis.formats import UNKNOWN, counted, percent, points
from rules.analysis.harness import ModelResult
from rules.analysis.rates import ALPHA, Rate, unseen_bound
from rules.analysis.resampling import Estimate
from rules.own_rules import ALL_RULES

# Five changes in one direction still come by chance once in 16 times.
_FEWEST_TELLING_CHANGES = 6
_WITHOUT_A_MODEL = {
    "scripted": "scripted, no model",
    "careful": "careful (rule-based)",
    "credulous": "credulous (rule-based)",
    "oracle": "oracle (reference solution)",
    "nop": "nop (does nothing)",
}


def uses_model(agent: str | None, model: str | None) -> bool:
    return agent not in _WITHOUT_A_MODEL and model not in ("scripted", "rule-based")


def actor(agent: str | None, model: str | None) -> str:
    """Who acted. An agent that has no model is named as such."""
    if agent in _WITHOUT_A_MODEL:
        return _WITHOUT_A_MODEL[agent]
    return " · ".join(filter(None, (agent, model))) or "unknown agent"


def tag_name(tag: str) -> str:
    """A rule's title, or a person's own tag as they wrote it."""
    return ALL_RULES[tag].title.lower() if tag in ALL_RULES else tag


def rate_interval(rate: Rate | None) -> str:
    return f"{percent(rate.low)[:-1]}–{percent(rate.high)}" if rate else UNKNOWN


def interval(found: Estimate) -> str:
    return f"{points(found.low)} to {points(found.high)}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.4f}" if round(p, 3) == ALPHA else f"{p:.3f}"


def shift_name(shift: Shift, repeated: bool = False) -> str:
    if repeated and shift in (Shift.RESCUED, Shift.HARMED):
        return "improved" if shift is Shift.RESCUED else "worsened"
    return shift.replace("_", " ")


def pair_name(pair: Pair, repeated: bool = False) -> str:
    """A gain that rests on a doubted pass is not called a rescue."""
    return "doubted gain" if pair.doubted_rescue else shift_name(pair.shift, repeated)


def without_doubted(passed: int, scored: int, doubted: int) -> str:
    rest = percent((passed - doubted) / scored)
    return f"{percent(passed / scored)} passed, or {rest} without {doubted:,} doubted"


def doubts(effect: Effect) -> str:
    """The effect without its doubted passes; empty if it has none."""
    if not (found := effect.undoubted):
        return ""
    rates = f"{percent(found.before)} → {percent(found.after)}"
    said = f"Without doubted passes, {rates}: {figures(found.estimate)}."
    rescues = f" Doubted rescues: {effect.doubted_rescues:,} of {effect.counts[Shift.RESCUED]:,}."
    return said + rescues * bool(effect.doubted_rescues)


def headline(effect: Effect, treated: str, baseline: str) -> str:
    if effect.conclusion is Conclusion.NOT_ENOUGH_EVIDENCE:
        return f"Not enough evidence that {treated} differs from {baseline}."
    return f"{treated[:1].upper()}{treated[1:]} is {effect.conclusion} than {baseline}."


def figures(found: Estimate) -> str:
    p = p_value(found.p)
    p = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    if not found.changed:
        # The bootstrap's 0 to 0 would read as certainty.
        return f"{points(found.points)} points, no net change on any task, {p}"
    return f"{points(found.points)} points, 95% interval {interval(found)}, {p}"


def caveat(effect: Effect) -> str:
    """What the figures alone would hide; empty if nothing."""
    found = effect.estimate
    unit = "task" if found.tasks == effect.tasks else "repeat"
    if not effect.counts[Shift.RESCUED] and not effect.counts[Shift.HARMED]:
        bound = percent(unseen_bound(found.tasks))
        return f"Nothing changed, but 0 of {counted(found.tasks, unit)} still allows a change in {bound}."
    said = ["This holds for this one task."] if unit == "repeat" else []
    if found.changed < _FEWEST_TELLING_CHANGES:
        changed = counted(found.changed, unit)
        said.append(f"On balance {changed} changed: too few to rule out chance, or to trust the interval.")
    elif (found.p < ALPHA) == (found.low <= 0 <= found.high):
        said.append(
            f"The interval and the test disagree: it is borderline, and more {unit}s would settle it."
        )
    if effect.harm_bound is not None:
        said.append(f"No harm was seen, but 0 of {found.tasks:,} still allows {percent(effect.harm_bound)}.")
    return " ".join(said)


def harness_advice(result: ModelResult) -> str:
    if result.best:
        return f"{result.best} is best: it beats every other harness."
    if len(result.harnesses) == 1:
        return "Only one harness was run, so there is nothing to compare."
    wins = [f"{duel.winner} beats {duel.loser}" for duel in result.duels if duel.winner]
    if wins:
        return f"No single best harness, but {' and '.join(wins)}."
    return "Not enough evidence to name a best harness."
