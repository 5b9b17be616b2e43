"""The grid: one row a trial, one cell a step."""
