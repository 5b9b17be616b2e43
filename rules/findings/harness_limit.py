"""Did a limit end the run?"""

from rules.findings.run import Answer, Run
from rules.signals.ending import LIMITS
from store.records import Finding, Tag


def harness_limit(run: Run) -> Answer:
    ending = run.ending
    if ending.limit is None:
        return None
    steps = [] if ending.step is None else [ending.step]
    return Finding(Tag.HARNESS_LIMIT, steps, ending.evidence, f"The run was ended by {LIMITS[ending.limit]}.")
