"""Users' own tags: their tables in the settings file, and the questions that a model answers."""
