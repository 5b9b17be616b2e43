from rules.analysis.formats import duration
from rules.rule import Answer, Family, Rule
from rules.signals.run import Run
from rules.signals.timing import split_time
from store.records import Finding, Outcome, Owner


@Rule(
    Family.CAUSE, "Timed out after the finish", "idle", judges=tuple(Outcome), blames=Owner.HARNESS, rank=40
)
def idle_after_finish(run: Run) -> Answer:
    """Had the agent already finished when the clock ran out?

    The harness did not return, often because a server that the agent started was still running. The run
    counts as ended by choice, and its claim stands. Passes are judged too, since they lose the same time.
    """
    ending = run.ending
    if not ending.overrun or ending.step is None:
        return None
    idle = sum(spent.idle_s for step, spent in run.once(split_time).steps.items() if step >= ending.step)
    lasted = f" for {duration(idle)}" if idle >= 1 else ""
    reason = f"The agent had finished, and the harness idled{lasted} until the clock ran out."
    return Finding([ending.step], ending.overrun, reason)
