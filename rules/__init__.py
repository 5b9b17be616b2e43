"""What it means: pure functions over records."""
