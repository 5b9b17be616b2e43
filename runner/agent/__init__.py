"""Our tool-calling agent, and the models that it and the other agents talk to."""
