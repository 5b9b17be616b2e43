"""Putting a user's question about stored trials to a model."""
