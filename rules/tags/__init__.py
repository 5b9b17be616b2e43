"""The seven failure tags: one rule a file."""
