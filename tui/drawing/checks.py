"""The agent's last check: what it asked, and the last words that came back."""

import re
from typing import NamedTuple

from store.records import Action, Call, Step, StoredTrial

_PROMPT = re.compile(r"(?:\([\w.-]+\) )*(?:root|^[\w-]+)@[\w.-]+:[^#$\n]*[#$]", re.MULTILINE)
_LEADING_CD = re.compile(r"^cd \S+ && ")
_TAIL = 2000


class CheckText(NamedTuple):
    step: int
    asked: str
    answer: str


def last_check(stored: StoredTrial) -> CheckText | None:
    for step, actions in zip(stored.trial.steps, stored.review.actions, strict=True):
        if step.number == stored.review.last_check and step.calls:
            # The same step may go on to hand the work in, or to update a plan.
            did = [call for call, action in zip(step.calls, actions, strict=True) if action != Action.OTHER]
            call = (did or step.calls)[-1]
            if call.command:
                return CheckText(
                    step.number, f"$ {_LEADING_CD.sub('', call.command)}", _last_line(step, call)
                )
            return CheckText(step.number, " ".join([call.tool, *map(str, call.arguments.values())]), "")
    return None


def _last_line(step: Step, call: Call) -> str:
    printed = ((step.calls[-1] if call.on_screen else call).output or "")[-_TAIL:]
    if call.on_screen:
        # Only what lies before a fresh prompt is known to be the end of the output.
        prompts = list(_PROMPT.finditer(printed))
        if not prompts or printed[prompts[-1].end() :].partition("\n")[0].strip():
            return ""
        printed = printed[: prompts[-1].start()]
    last = next((text for text in reversed(printed.splitlines()) if re.search(r"\w", text)), "")
    return "" if call.on_screen and _PROMPT.search(last) else last
