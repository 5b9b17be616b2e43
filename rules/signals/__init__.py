"""What the tags' rules read from calls and their output."""
