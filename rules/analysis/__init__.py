"""Rates, paired effects and the comparisons built on them. Every result is the same on every call."""
