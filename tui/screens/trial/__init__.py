"""One trial: why it failed, and where."""
