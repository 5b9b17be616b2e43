"""The one kind of error that is shown to people."""


class UserError(Exception):
    """Something the user can mend. The message names the cause and the cure in a line or two."""
