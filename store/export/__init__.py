"""Trials out of the store, for other tools and other people. The source folders are never needed."""
