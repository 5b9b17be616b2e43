"""Replays of Harbor trials, with a verdict on each state."""
