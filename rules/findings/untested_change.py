from rules.findings.cut_reply import cut_reply
from rules.quoting import clipped
from rules.rule import Answer, Family, Rule
from rules.signals.run import Run
from rules.signals.work import acts_backwards
from store.records import EndedBy, Finding, Owner


@Rule(Family.CAUSE, "Last change never run", "unrun", blames=Owner.MODEL, rank=6, needs_sandbox=True)
def untested_change(run: Run) -> Answer:
    """Was the work changed or removed after it was last run, or never run at all?

    The agent stopped by choice, and ran nothing after its last change to code or settings. Reading the file
    back, or checking its syntax, is no run. An answer in a text file cannot be run, and does not count.
    """
    if run.ending.by is not EndedBy.CHOICE or run.once(cut_reply):
        return None
    last = next(acts_backwards(run), None)
    if last is None or last.changed is None:
        return None
    step = last.call.step.number
    return Finding(
        [step], clipped(last.text), f"Step {step} changed {last.changed}, and nothing was run after it."
    )
