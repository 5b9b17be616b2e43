"""How a run ended: by the agent's choice, by a limit, or otherwise."""
