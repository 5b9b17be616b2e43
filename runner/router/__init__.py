"""Fitting and evaluating a router, and using one in a batch."""
