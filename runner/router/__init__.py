"""A router over the agents of a batch."""
