"""How a run ended: by the agent's choice, by a limit, or otherwise."""

from rules.signals.ending.last_steps import finish_calls, main_line
from rules.signals.ending.replies import stranded_call
from rules.signals.ending.verdict import LIMITS, Ending, ending_of

__all__ = ["LIMITS", "Ending", "ending_of", "finish_calls", "main_line", "stranded_call"]
