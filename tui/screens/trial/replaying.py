"""Starting a replay, and asking where another agent's tasks are."""

from collections.abc import Callable
from functools import partial

from store.records import StoredTrial, Trial
from tui.screens.base import ReviewScreen
from tui.widgets.dialogs import Prompt


def can_go_again(trial: Trial) -> bool:
    return not trial.running and ("task_path" in trial.setup or any(step.calls for step in trial.steps))


def with_tasks(screen: ReviewScreen, trial: Trial, then: Callable[[str | None], object]) -> None:
    """Our own runs record where their task is. For others, Enter takes the last answer."""
    context = screen.context

    def answered(text: str) -> None:
        if folder := text.strip() or context.tasks_folder:
            context.tasks_folder = folder
            then(folder)

    if "task_path" in trial.setup:
        then(None)
    else:
        screen.app.ask(Prompt("Which folder holds this trial's task?", context.tasks_folder), answered)


def start_replay(screen: ReviewScreen, stored: StoredTrial) -> None:
    def start(tasks: str | None) -> None:
        screen.in_background(partial(screen.context.background.replay, stored.trial_id, tasks))

    if str(stored.trial.backend).startswith("alfworld"):
        screen.say("A game has no tests to run. `runner replay` confirms it on the official engine.")
    else:
        with_tasks(screen, stored.trial, start)
