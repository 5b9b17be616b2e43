import re

from rules.rule import UNLESS_PASSED, Answer, Family, Rule
from rules.signals.claims.judge import announces_work
from rules.signals.run import Run
from rules.signals.shape import user_ended
from store.records import Claim, EndedBy, Finding, Owner, Source, Step

_QUOTED = 200
_MID_SENTENCE = re.compile(r"(?:[,(=]|\w (?:the|an|and|or|but|of|to|with|because|which))$")


@Rule(Family.CAUSE, "Reply cut short", "cut", judges=UNLESS_PASSED, rank=45)
def cut_reply(run: Run) -> Answer:
    """Did the last reply break off, come back empty, or announce a call that never came?

    No limit was recorded, so the harness took the reply for the agent's last word. A reply with no token
    count, where the others have one, is a lost stream, and is held against the harness.
    """
    closing = run.closing
    if run.ending.by is not EndedBy.CHOICE or closing is None or closing.claim is Claim.CLAIMED:
        return None
    replies = [step for step in run.line if step.source is Source.AGENT]
    last, words = replies[-1], closing.words.rstrip()
    if last.calls or (words and user_ended(run)):
        return None  # In a conversation, a reply that the user answered was whole.
    if not words:
        how = "holds only reasoning" if last.reasoning.strip() else "came back empty"
    elif announces_work(words):
        how = "announces a call that never came"
    elif words.count("```") % 2 or _MID_SENTENCE.search(words[-20:]):
        how = "breaks off"
    else:
        how = ""
    evidence = (words or last.reasoning.rstrip())[-_QUOTED:].lstrip() or "(the last reply was empty)"
    if _lost_its_usage(replies):
        reason = (
            f"The stream was lost: the last reply {how or 'makes no call'}, and has no input token count."
        )
        return Finding([last.number], evidence, reason, Owner.HARNESS)
    return Finding([last.number], evidence, f"The last reply {how}.") if how else None


def _lost_its_usage(replies: list[Step]) -> bool:
    """A server sends the usage last. Of a reply that is written as several steps, one step has it."""
    counts: list[bool] = []
    continues = False
    for step in replies:
        counted = step.input_tokens is not None
        if counts and (continues or (step.calls and not (counted or step.message or step.reasoning))):
            counts[-1] |= counted
        else:
            counts.append(counted)
        continues = not step.calls and not step.feedback
    *others, last = counts
    # Some harnesses count what they received, and so give an only reply's output without its prompt.
    return not last and (all(others) if others else bool(replies[-1].output_tokens))
