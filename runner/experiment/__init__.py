"""Paired experiments: continue one state twice, with and without an operation."""
