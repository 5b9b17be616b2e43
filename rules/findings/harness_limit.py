from rules.rule import UNLESS_PASSED, Answer, Family, Rule
from rules.signals.ending.verdict import LIMITS
from rules.signals.run import Run
from store.records import Finding, Owner


@Rule(Family.TAG, "Hit a limit", "limit", judges=UNLESS_PASSED, blames=Owner.HARNESS, rank=10)
def harness_limit(run: Run) -> Answer:
    """Did a limit end the run?

    The run was ended for the agent: by output length, rounds, the clock, cost, a full context, a tool call
    that the harness dropped, or an error from the model's server.
    """
    ending = run.ending
    if ending.limit is None:
        return None
    steps = [] if ending.step is None else [ending.step]
    return Finding(steps, ending.evidence, f"The run was ended by {LIMITS[ending.limit]}.")
