"""`runner mcp`."""

from runner.cli.options import DEFAULT_DB, DbOption


def mcp(db: DbOption = DEFAULT_DB) -> None:
    """Serve the store to a coding assistant.

    It speaks the Model Context Protocol on stdio, only reads, and masks keys and passwords.
    """
    from runner.mcp_server import make_server

    make_server(db).run()
