"""Asking what to change at a fork."""

from dataclasses import replace
from functools import partial
from typing import Any

from tui.background import ForkRequest
from tui.drawing.spans import Span
from tui.screens.base import ReviewScreen
from tui.widgets.dialogs import Choice, Picker, Prompt

_CHANGES = {
    "message": "say something to the agent",
    "replan": "ask it to think again",
    "refresh": "show it the true state of things again",
    "rerun": "change nothing, to see what chance does",
    "model": "let another model of the same server take over",
    "max_tokens": "give it another limit on one reply",
    "max_rounds": "give it another limit on replies",
}
_QUESTIONS = {
    "message": "What is the agent told?",
    "model": "Which model takes over?",
    "max_tokens": "How many tokens may a reply have?",
    "max_rounds": "How many replies may the run have?",
    "times": "How many pairs?",
}
_MOST = {"max_tokens": 10**9, "max_rounds": 10**6, "times": 1000}


def ask_for_fork(screen: ReviewScreen, request: ForkRequest) -> None:
    def start(request: ForkRequest) -> None:
        screen.in_background(partial(screen.context.background.fork, request))

    def chosen(change: str) -> None:
        if change in _QUESTIONS:
            screen.app.ask(Prompt(_QUESTIONS[change]), partial(answered, change))
        else:
            start(replace(request, operation=change))

    def answered(field: str, text: str) -> None:
        if not (text := text.strip()):
            return
        answer: Any = text
        if most := _MOST.get(field):
            answer = int(text) if text.isdecimal() and len(text) <= len(str(most)) else 0
            if not 1 <= answer <= most:
                return screen.say(f"No fork was made: give a whole number from 1 to {most:,}.")
        changed = replace(request, **{field: answer})
        if field == "times":
            ask_for_fork(screen, changed)
        else:
            start(changed)

    choices = [Choice(change, [Span(change.replace("_", " "))], does) for change, does in _CHANGES.items()]
    choices.append(Choice("times", [Span(f"pairs: {request.times}")], "repeat the fork", key="p"))
    question = f"Fork after step {request.step}: {2 * request.times} runs of the agent"
    screen.app.ask(Picker(question, choices), chosen)
