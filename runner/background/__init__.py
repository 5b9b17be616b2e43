"""Imports and forks that the reviewer starts, each in a process of its own."""
