"""Asking what to change at a fork."""

from functools import partial

from store.records import Trial
from tui.backstage import ForkRequest
from tui.drawing.spans import Span
from tui.screen import ReviewScreen
from tui.widgets.dialogs import Choice, Picker, Prompt

_CHANGES = {
    "message": "say something to the agent",
    "replan": "ask it to think again",
    "refresh": "show it the true state of things again",
    "rerun": "change nothing, to see what chance does",
}


def can_fork(trial: Trial) -> bool:
    """Only our own runs record where their task is, and enough to go on from a step."""
    return "task_path" in trial.setup and bool(trial.steps) and not trial.running


def ask_for_fork(screen: ReviewScreen, trial_id: int, number: int) -> None:
    app = screen.reviewer

    def start(request: ForkRequest) -> None:
        screen.run_worker(partial(app.backstage.fork, request, app.listener(screen)), thread=True)

    def chosen(change: str | None) -> None:
        if change == "message":
            app.push_screen(Prompt(f"What is the agent told after step {number}?"), said)
        elif change:
            start(ForkRequest(trial_id, number, operation=change))

    def said(message: str | None) -> None:
        if message:
            start(ForkRequest(trial_id, number, message=message))

    choices = [Choice(change, [Span(change)], meaning) for change, meaning in _CHANGES.items()]
    app.push_screen(Picker(f"Fork after step {number}: runs the agent twice", choices), chosen)
