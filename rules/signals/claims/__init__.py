"""Whether the agent's closing words say that the work is done."""
