"""Comparing jobs, variants and the branches of an experiment."""
