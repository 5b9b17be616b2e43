"""The SQL screen."""
