"""Making it happen: the command line, import, batches and experiments."""
