"""The kinds of task that a batch can run. Each implements `runner.planning.suite.Suite`."""
