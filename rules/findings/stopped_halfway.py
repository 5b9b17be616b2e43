from rules.quoting import clipped
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.claims.sentences import in_another_language
from rules.signals.run import Run
from rules.signals.shape import has_sandbox, user_ended
from store.records import Claim, EndedBy, Finding, Owner


@Rule(Family.TAG, "Stopped halfway", "half", blames=Owner.MODEL, rank=5)
def stopped_halfway(run: Run) -> Answer:
    """Did it stop without saying that it was done?

    The agent stopped by choice with no claim of success: it hedged, named work that remains, handed the task
    back or wrote nothing.
    """
    closing, last = run.closing, run.ending.step
    if (
        run.ending.by is not EndedBy.CHOICE
        or closing is None
        or closing.claim is Claim.CLAIMED
        or last is None
    ):
        return None
    if user_ended(run):
        return NotJudged("the user ended the conversation")
    if not closing.words and not closing.quote and (not run.calls or run.once(has_sandbox)):
        return Finding([last], "(the last reply was empty)", "It stopped without a word.")
    if run.trial.failure_label and not run.calls and not run.trial.tools and not closing.quote:
        return NotJudged(f"the reply is itself the work, and the verifier calls it {run.trial.failure_label}")
    if not closing.quote and not run.once(has_sandbox):
        return NotJudged("in a conversation the reply is itself the work")
    if not closing.quote and in_another_language(closing.words):
        return NotJudged("its last words are in neither English nor Chinese")
    evidence = closing.quote or clipped(closing.words)
    return Finding([last], evidence, f"It stopped, and its last words {closing.why}.")
