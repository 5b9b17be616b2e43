"""Did it say that it was done, and fail?"""

from rules.findings.environment import broken_part, failed_its_tests
from rules.findings.run import Answer, NotJudged, Run
from store.records import Claim, EndedBy, Finding, Tag


def false_claim(run: Run) -> Answer:
    closing, reward = run.closing, run.trial.reward
    if run.ending.by is not EndedBy.CHOICE or closing is None or closing.claim is not Claim.CLAIMED:
        return None
    if broken_part(run.trial) or (reward is None and not failed_its_tests(run.trial)):
        return NotJudged("the verifier never judged the work")
    verdict = "tests failed" if reward is None else f"the reward was {reward:g}"
    reason = f"It said that it was done, and {verdict}."
    return Finding(Tag.FALSE_CLAIM, [closing.step], closing.quote, reason)
