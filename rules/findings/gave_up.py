import re

from rules.findings.cut_reply import cut_reply
from rules.quoting import clipped, line_at
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.claims.sentences import in_another_language, sentences
from rules.signals.deliverables import asked_names
from rules.signals.named_paths import file_name, task_text
from rules.signals.run import Run
from store.records import Claim, EndedBy, Finding, Owner

_CANNOT = re.compile(
    r"(?:can ?not|can't|could ?n[o']t|unable to|(?:not|n't)(?: be| been)? able to|no way to)(?: \w+ly)? "
    r"(?:be )?(?:complet|finish|do(?:ne)?\b|proceed|continu|solv|accomplish|achiev|fulfil|help|assist"
    r"|recover|produc|perform|go (?:on|further)|get .{0,40} to \w|make .{0,40} work)"
    r"|(?:not|n't) (?:\w+ly )?(?:possible|feasible|achievable|doable|solvable)|\b(?:impossible|infeasible)\b"
    r"|\bi(?:'m| am|'ll| will| have to| must)? giv(?:e|ing) up|\bi gave up|stop(?:ping)? (?:here|without)"
    r"|beyond (?:what i can|my )|done what i c|^blocked\b|hit a wall|无法(?:完成|继续|实现|解决)|做不到|放弃"
)
# Regret at an obstacle says the same without the words.
_OBSTACLE = re.compile(r"(?:unfortunately|i'm sorry|sorry)\b.*\b(?:not?|\w+n't|cannot|environment|sandbox)\b")
_STAND_INS = "placeholder|dummy|fake|made-up|fabricated|invented|synthetic|mock|simulated|stub|best.guess"
_HINT = re.compile(_STAND_INS)
_INVENTED = re.compile(rf"(?i)\b(?:{_STAND_INS})\b")
_MAKES = re.compile(
    r"\b(?:creat|writ|wrote|generat|us(?:e|ing|ed)\b|fill|put|provid|sav|submit|insert|le[af])"
)
_FOR_WANT = re.compile(
    r"\b(?:since|because|instead|as a (?:fallback|last resort|workaround)|for now|at least|so that|can't"
    r"|cannot|unable|could ?n[o']t|unavailable|not available|to (?:satisfy|pass))\b"
)
_A_TRY = re.compile(r"\b(?:test|verif|reproduc|debug|replac|remov|rather than|not? a )")


@Rule(Family.CAUSE, "Gave up", "gaveup", blames=Owner.MODEL, rank=9)
def gave_up(run: Run) -> Answer:
    """Did it say that it cannot do the task, or knowingly hand in a placeholder or invented data?

    Its last words say that the task cannot be done, or it said that the last thing that it wrote to a file of
    the task's was a stand-in. Stand-ins for its own tests, and those that the task asks for, do not count.
    """
    closing = run.closing
    if closing is None:
        return None
    if run.ending.by is EndedBy.CHOICE and not run.once(cut_reply):
        said = sentences(closing.words)
        for sentence in said if closing.claim is Claim.NOT_CLAIMED else []:
            if not sentence.listed and (_CANNOT.search(sentence.plain) or _OBSTACLE.match(sentence.plain)):
                return Finding([closing.step], clipped(sentence.quote), "It said that it cannot do the task.")
        if any(call.raw.tool == "give_up" for call in run.calls[-1:]):
            return Finding(
                [closing.step], clipped(closing.words) or "give_up", "It called the tool for giving up."
            )
    if found := _stand_in(run):
        return found
    if not closing.words.isascii() and in_another_language(closing.words[:1000]):
        return NotJudged("its last words are in neither English nor Chinese")
    return None


def _stand_in(run: Run) -> Finding | None:
    last_writes = {row.path: row for row in run.files if file_name(row.path) in run.once(asked_names)}
    numbers = {row.step for row in last_writes.values()}
    changes = [call for call in run.calls if call.acts]
    numbers |= {call.step.number for call in changes[-2:]}
    said = [(step.number, step.message) for step in run.trial.steps if step.number in numbers]
    if run.closing and run.ending.by is EndedBy.CHOICE:
        said.append((run.closing.step, run.closing.words))
    for number, words in said:
        for sentence in sentences(words) if _HINT.search(words.lower()) else []:
            plain, invented = sentence.plain, _INVENTED.search(sentence.plain)
            if not invented or invented[0] in run.once(task_text).lower() or _A_TRY.search(plain):
                continue
            if _MAKES.search(plain, 0, invented.start()) and (
                _FOR_WANT.search(plain) or invented[0] == "placeholder"
            ):
                return Finding(
                    [number], clipped(sentence.quote), f"At step {number} it settled for a stand-in."
                )
    for row in last_writes.values():
        content = row.content or ""
        invented = _INVENTED.search(content) if len(content) < 600 else None
        if invented and invented[0].lower() not in run.once(task_text).lower():
            reason = f"Step {row.step} left a stand-in as {row.path}."
            return Finding([row.step], line_at(content, invented.start()), reason)
    return None
