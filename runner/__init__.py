"""Making it happen: the command line, import, batches and experiments."""

import runner.offline  # noqa: F401  Must precede every import of Harbor.
