"""Doing recorded calls again in a sandbox. Replays and forks both rest on it."""
