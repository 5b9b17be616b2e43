from rules.analysis.formats import duration
from rules.rule import UNLESS_PASSED, Answer, Family, Rule
from rules.signals.run import Run
from rules.signals.timing import length_of
from rules.time_out import TimeOut, longest, time_out
from store.records import Finding, Owner

_STALLED = 5
"""A reply stalled if it took this many times as long as its length explains."""


@Rule(Family.CAUSE, "Slow model", "slow", judges=UNLESS_PASSED, rank=20)
def slow_model(run: Run) -> Answer:
    """Did over half of a timed-out run go to the model's replies?

    A reply that never came counts too. Steady writing is held against the model. One stall that took a third
    of the run is the server's doing, and is held against the harness.
    """
    out = run.once(time_out)
    if not isinstance(out, TimeOut):
        return out
    timing, total = out.timing, out.total
    if 2 * total.model_s <= total.seconds:
        return None
    seconds = {step: spent.model_s for step, spent in timing.steps.items()}
    last, unanswered = max(seconds), timing.unanswered_s
    seconds[last] -= unanswered
    steps = longest(seconds)
    slowest, took = next(step for step in run.trial.steps if step.number == steps[0]), seconds[steps[0]]
    owner = Owner.HARNESS
    if 3 * unanswered > total.seconds and unanswered > 2 * took:
        steps, how = [last], f"one stall: it waited {duration(unanswered)} for a reply that never came"
    elif 3 * took > total.seconds and timing.pace and took > _STALLED * timing.pace * length_of([slowest]):
        steps, how = steps[:1], f"one stall: a reply took {duration(took)}, far more than its length explains"
    else:
        owner = Owner.MODEL
        how = f"{duration(total.model_s)} of steady writing: step {slowest.number} took {duration(took)}"
        how += f", and a reply that never came {duration(unanswered)}" * (unanswered > took)
    return Finding(
        sorted(steps), out.evidence, f"{out.opening}, after {how}.", owner if out.recorded else None
    )
