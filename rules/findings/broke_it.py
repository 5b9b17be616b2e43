from rules.rule import Answer, Family, Rule
from rules.signals.run import Run
from store.records import Owner


@Rule(Family.CAUSE, "Passed, then broke it", "broke", blames=Owner.MODEL, rank=60, needs_sandbox=True)
def broke_it(run: Run) -> Answer:
    """Did the work pass at some step, and never again after a later one?

    No record shows this, so a review never finds it. `runner replay` measures it, by doing the calls again
    and running the verifier after each change. A replay that diverged makes no finding.
    """
    return None
