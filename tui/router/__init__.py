"""A router on an experiment: reading it, its report and its screens."""
