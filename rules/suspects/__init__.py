"""The steps of a failed trial to read first."""
