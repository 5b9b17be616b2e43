"""The harness benchmark: the same 24 small tasks under prompts of more and less structure."""
