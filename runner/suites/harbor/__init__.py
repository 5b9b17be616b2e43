"""Harbor's tasks, agents and job files."""
