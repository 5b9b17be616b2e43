"""What a tool call means: its tool, and its action class."""
