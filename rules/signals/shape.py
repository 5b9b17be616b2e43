"""What kind of run this is, which decides whether a rule can speak of it."""

import re

from rules.signals.run import Run
from rules.tool_roles import Tool
from store.records import Source

NO_SANDBOX = "it is a conversation, with no shell or files"
_COMPUTER_TOOL = re.compile(r"(?i)(?<![a-z])(?:bash|shell|terminal|files?|editor|patch)(?![a-z])")


def has_sandbox(run: Run) -> bool:
    """The run had a shell or files. A chat whose tools book flights or work out sums has neither."""
    trial = run.trial
    return bool(
        trial.task_checksum
        or trial.backend
        or trial.workdir
        or (trial.verifier.tests and trial.verifier.output)
        or any(call.command is not None or call.path or call.tool is Tool.PATCH for call in run.calls)
        or any(map(_COMPUTER_TOOL.search, trial.tools))
    )


def user_ended(run: Run) -> bool:
    """In a conversation, the user had the last word."""
    return run.trial.steps[-1].source is Source.USER and not run.once(has_sandbox)
