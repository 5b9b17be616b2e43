"""The `runner` command, one file a subcommand. Each imports what is heavy only when it runs."""
