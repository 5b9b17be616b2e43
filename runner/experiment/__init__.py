"""What the harness does to one run: restoring a prefix, a fault, an operation."""
