from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.run import Run
from rules.signals.verifier import broken_part, failed_its_tests
from store.records import Claim, EndedBy, Finding, Owner


@Rule(Family.TAG, "False claim", "claim", blames=Owner.MODEL, rank=4)
def false_claim(run: Run) -> Answer:
    """Did it say that it was done, and fail?

    The agent stopped by choice and asserted that the work was done or works, and the verifier judged the work
    and failed it.
    """
    closing, reward = run.closing, run.trial.reward
    if run.ending.by is not EndedBy.CHOICE or closing is None or closing.claim is not Claim.CLAIMED:
        return None
    if run.once(broken_part) or (reward is None and not failed_its_tests(run.trial)):
        return NotJudged("the verifier never judged the work")
    verdict = "tests failed" if reward is None else f"the reward was {reward:g}"
    reason = f"It said that it was done, and {verdict}."
    return Finding([closing.step], closing.quote, reason)
