from rules.rule import Answer, Family, Rule
from rules.signals.ending.exceptions import Broken
from rules.signals.run import Run
from rules.signals.verifier import broken_part
from store.records import Finding, Owner

_REASONS = {
    Broken.SET_UP: "The set-up failed before the agent could work.",
    Broken.SANDBOX: "The sandbox was lost.",
    Broken.VERIFIER: "The verifier broke before it judged.",
}


@Rule(Family.TAG, "Broken environment", "env", blames=Owner.ENVIRONMENT, rank=100)
def environment(run: Run) -> Answer:
    """Could any agent have passed here?

    The set-up failed, the sandbox was lost, the verifier broke before it judged, or the reference solution
    failed on the same version of the task and never passed there.
    """
    if broken := run.once(broken_part):
        part, evidence = broken
        return Finding([], evidence, _REASONS[part])
    if run.oracle_failed:
        reason = "The reference solution failed on this version of the task, and never passed here."
        return Finding([], f"task_checksum: {run.trial.task_checksum}", reason)
    return None
