"""Files that hold many trials, one a row. `listing` finds the rows, and `reading` reads one."""
