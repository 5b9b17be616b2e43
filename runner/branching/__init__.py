"""Runs that go on from other runs, in pairs: `runner paired` and `runner fork`."""
