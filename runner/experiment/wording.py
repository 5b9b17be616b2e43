"""What the harness says to an agent. Results depend on these words, so a change needs a new VERSION."""

VERSION = 1

UNAVAILABLE = "[The result of this action is unavailable.]"
REFRESH = "[Harness] The environment was queried for you with `{query}`. It replied:\n{reply}"
HIDDEN = "[The reply is hidden.]"
REPLAN = "[Harness] Before you go on, reconsider what you know and whether your plan still fits the task."
PLACEBO = "[Harness] This is a routine notice. It needs no response."
